# frozen_string_literal: true

module Profiler
  # Finds a process's descendants.
  module ProcessTree
    class << self
      # The process and its live descendants. Empty if there is no such process.
      def family(pid)
        parents = (Sampler::PORTABLE ? from_ps : from_proc).reject { |_pid, state, _parent| state.start_with?("Z") }
                                                           .to_h { |child, _state, parent| [child.to_i, parent.to_i] }
        return [] unless parents.key?(pid)

        children = parents.keys.group_by { |child| parents[child] }
        found = [pid]
        found.each { |each| found.concat(children.delete(each) || []) }
      end

      private

      def from_ps
        IO.popen(%w[ps -A -o pid= -o stat= -o ppid=], &:read).lines.map(&:split)
      rescue SystemCallError => e
        raise Error, "cannot list processes: #{e.message}"
      end

      # A command's name can hold anything, but ends at the last ")".
      def from_proc
        Dir.children("/proc").grep(/\A\d+\z/).filter_map do |pid|
          fields = File.binread("/proc/#{pid}/stat").rpartition(")").last.split(" ", 3)
          [pid, *fields] if fields.any?
        rescue SystemCallError
          nil # It has ended since the listing.
        end
      end
    end
  end
  private_constant :ProcessTree
end
