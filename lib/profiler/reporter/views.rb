# frozen_string_literal: true

module Profiler
  module Reporter
    # Chooses and builds the tables that a report's options ask for.
    class Views
      LIMIT = 15
      CHOICES = %i[sort tree method source interpreted gvl events].freeze
      MEMORY = { "alloc_space" => "bytes allocated", "inuse_space" => "bytes still alive" }.freeze
      FRAME_COLUMNS = { self: :share, total: :share, name: :name, place: :detail }.freeze
      STATE_COLUMNS = { running: :amount, blocked: :amount, gvl_wait: :amount, gc: :amount }.freeze

      # The sample type that a view calls for, or nil for the profile's default.
      def self.type_for(profile, query)
        wanted = [("wall" if query[:gvl]), ("cpu" if query[:interpreted])]
        wanted.concat(MEMORY.keys) if query.by.include?("label:class")
        wanted.find { |type| type && Tables.of(profile).column(type) }
      end

      def initialize(selection)
        @selection = selection
        @query = selection.query
        @limit = @query.limit
      end

      # Whether no view was asked for, and time is what is shown.
      def overview?
        @query.by.empty? && CHOICES.none? { |option| @query[option] } && !@selection.type.match?(/alloc|inuse|retained/)
      end

      def tables
        chosen = [(breakdown if @query.by.any? || @query[:sort]), (tree if @query[:tree]), *method_views,
                  (interpreted if @query[:interpreted])].compact
        chosen.concat(gvl) if @query[:gvl]
        chosen.concat(EventViews.new(@selection).list) if @query[:events]
        chosen.empty? ? overview : chosen
      end

      private

      def table(key, title, columns, rows, selection: @selection, **options)
        Table.new(key, title, columns, rows, unit: selection.unit, whole: selection.total, limit: @limit, **options)
      end

      def sorted(rows, key) = Table.rank(rows) { |row| row[key] }
      def noun = @selection.unit == "nanoseconds" ? "time" : @selection.type

      def method_views
        [*@query[:method]&.then { |text| MethodViews.new(@selection, text).neighbours },
         *@query[:source]&.then { |text| MethodViews.new(@selection, text).source }]
      end

      def overview
        return snapshot if Holders.in?(@selection)

        [Retainers.table(@selection), *slowest_events, *method_tables, *memory].compact
      end

      def slowest_events = @selection.type == "wall" && !@query[:json] ? EventViews.new(@selection).slowest : []

      def method_tables
        rows = Breakdown.new(@selection, ["method"]).rows
        [table(:methods, "Methods by self #{noun}", FRAME_COLUMNS, by_self(rows)), by_total(rows)]
      end

      def snapshot
        shown = [Holders.new(@selection).table, labels(Breakdown.new(@selection, ["label:class"]))]
        @query[:json] ? shown + method_tables : shown
      end

      # A script wants every method, and a person only those that have a part in this order.
      def by_self(rows) = sorted(@query[:json] ? rows : rows.reject { |row| row[:self].zero? }, :self)

      # A framework's long chain of calls would fill the table with one figure.
      def by_total(rows)
        all = sorted(rows, :total)
        shown = @limit.zero? || all.size <= @limit ? all : all.reject.with_index { |row, at| relay?(row, all[at + 1]) }
        note = " (library code that only passes it on is left out)" if shown.first(@limit) != all.first(@limit)
        table(:methods, "Methods by total #{noun}#{note}", FRAME_COLUMNS, shown)
      end

      def relay?(row, following)
        return false if row[:kind] == :app || following.nil?

        row[:self] * 20 < row[:total] && following[:total] * 100 >= row[:total] * 97
      end

      def memory
        return [] if @query.type

        MEMORY.filter_map do |type, name|
          next if type == @selection.type || !@selection.tables.column(type)

          selection = @selection.of(type)
          rows = by_self(Breakdown.new(selection, ["line"]).rows)
          table(type.to_sym, "Lines by #{name} (--type #{type})", FRAME_COLUMNS, rows, selection:)
        end
      end

      def breakdown
        by = @query.by.empty? ? ["method"] : @query.by
        found = Breakdown.new(@selection, by).tap(&:check_labels)
        return labels(found) unless found.frames?

        order = @query[:sort]&.to_sym || :self
        rows = order == :self && by.intersect?(%w[method line]) ? by_self(found.rows) : sorted(found.rows, order)
        title = by.one? ? "#{found.key.capitalize} by #{order} #{noun}" : "By #{found.title}, by #{order} #{noun}"
        table(found.key, title, { self: :share, total: :share }.merge(found.columns), rows)
      end

      def labels(breakdown)
        states = @selection.type == "wall" ? STATE_COLUMNS : {} # : Hash[Symbol, Symbol]
        events = EventViews.new(@selection)
        rows = events.counted(breakdown).map { |row| states.transform_values { 0 }.merge(row) }
        return loading(rows) if events.loading?

        columns = { total: :share }.merge(states, events.columns, breakdown.columns)
        ranked = rows.sort_by { |row| [-row[:total], -row[:event_time].to_i, row[:name]] }
        found = table(breakdown.key, "By #{breakdown.title}", columns, ranked)
        @query.by.include?("label:#{Minutes::KEY}") ? MinuteView.new(found, @query).table : found
      end

      def loading(rows)
        order = @query[:sort]&.to_sym || :self
        table(:labels, "Required files by #{order} time", FRAME_COLUMNS.except(:place), sorted(rows, order))
      end

      def tree
        found = CallTree.new(@selection)
        rows = @query[:limit] || @query[:json] ? found.rows(@limit) : found.outline
        part = @query[:limit] ? "the #{@limit} heaviest; --limit" : "from #{CallTree::LEAST_PERCENT}% up; --limit"
        title = @limit.zero? ? "Call tree" : "Call tree (#{part} 0 shows all)"
        table(:tree, title, { total: :share, self: :amount, name: :name, place: :detail }, rows, limit: 0)
      end

      def interpreted
        found = Interpreted.new(@selection)
        table(:interpreted, "Methods still interpreted#{" (no JIT code ran)" unless found.jit?}",
              { interpreted: :share, compiled: :amount, name: :name, place: :detail }, sorted(found.rows, :interpreted))
      end

      # A server's threads are all alike, so what tells there is the endpoint.
      def gvl
        threads = gvl_waits("gvl_holder", "gvl_holder_endpoint").map do |(name, endpoint), total|
          { name: (name || "(unknown)").to_s, endpoint:, total: }.compact
        end
        holders = table(:gvl_holders, "Who held the GVL while others waited",
                        { total: :share, name: :name, endpoint: :detail }, sorted(threads, :total),
                        empty: "no wait for the GVL was recorded")
        threads.any? { |row| row[:endpoint] } ? [gvl_endpoints, holders] : [holders]
      end

      def gvl_endpoints
        rows = gvl_waits("gvl_holder_endpoint").map { |(name), total| { name: (name || "(none)").to_s, total: } }
        table(:gvl_holder_endpoints, "Endpoints that held the GVL while others waited", { total: :share, name: :name },
              sorted(rows, :total))
      end

      def gvl_waits(*keys)
        @selection.sum_by_labels { |labels| labels.values_at(*keys) if labels["state"] == "gvl_wait" }.except(nil)
      end
    end
  end
end
