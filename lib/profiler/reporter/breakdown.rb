# frozen_string_literal: true

module Profiler
  module Reporter
    # A selection summed by one property of its frames, or by a label. JIT marks always fold into their method.
    class Breakdown
      FRAMES = { "method" => :methods, "line" => :lines, "file" => :files, "gem" => :gems,
                 "library" => :libraries }.freeze
      OWNERS = { app: "(app)", stdlib: "(stdlib)", gc: "(garbage collection)" }.freeze

      attr_reader :by

      # With `by_name`, methods of one name in different files are one: paths change from release to release.
      def initialize(selection, by, by_name: false)
        @selection = selection
        @by = by
        @by_name = by_name
      end

      def frames? = FRAMES.key?(by)
      def label = by.delete_prefix("label:")
      def key = FRAMES.fetch(by) { by == "thread" ? :threads : :labels }

      # Each has :name and :total. Those of frames have :self, and those of labels a sum for each state.
      def rows = @rows ||= frames? ? frame_rows : label_rows

      def groups = @groups ||= @selection.group { |site| group_of(site) unless site.kind == :jit }

      def describe(group)
        site = groups.sites[group]
        return { name: groups.keys[group] || "(other code)" } if group.zero? || !%w[method line].include?(by)

        line = by == "line" ? site.line : site.start_line
        { name: site.name, file: site.file, line:, kind: site.kind, owner: site.origin.name }.compact
      end

      private

      def group_of(site)
        case by
        when "method" then identity(site)
        when "line" then [identity(site), site.line] unless site.kind == :c
        when "file" then file_of(site)
        when "gem" then site.kind == :gem ? site.origin.name : OWNERS[site.kind]
        else library_of(site)
        end
      end

      def identity(site) = @by_name ? site.name : [site.name, site.file]

      # A frame that has no file, such as a C method's, is charged to its caller.
      def file_of(site)
        return OWNERS[:gc] if site.kind == :gc

        site.file unless site.kind == :c || site.file.empty?
      end

      def library_of(site) = site.kind == :kernel ? "[kernel]" : (site.origin.name if site.kind == :native) || "(Ruby)"

      def frame_rows
        selves, totals = @selection.tables.totals(groups.ids, @selection.weights)
        totals[0] = selves[0]
        totals.each_index.filter_map do |group|
          describe(group).update(self: selves[group], total: totals[group]) unless totals[group].zero?
        end
      end

      def label_rows
        rows = {} # : Hash[String, row]
        sums = @selection.sum_by_labels { |labels| [name_of(labels), Summary.state(labels).to_sym] }
        sums.each do |(name, state), sum|
          row = rows[name] ||= { name:, total: 0 }
          row[:total] += sum
          row[state] = sum if @selection.type == "wall"
        end
        rows.values
      end

      def name_of(labels)
        return labels.fetch(label, "(none)").to_s unless by == "thread"

        @by_name ? labels.fetch("thread_name", "(none)").to_s : ThreadLabels.title(labels)
      end
    end
  end
end
