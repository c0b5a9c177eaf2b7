# frozen_string_literal: true

module Profiler
  module Reporter
    # Makes the values of events fit to be added up. A query in a partial has the partial's label, and its time is in
    # the partial's too, so a plain sum by `view` would count it as a rendering, and its time twice.
    class EventValues
      # Each entry's time, less that of the entries of its kind directly inside it. A row names the event around it,
      # and not that one's row, so where a name has several, each gives up the same share.
      def self.own_times(entries)
        times = entries.map(&:time)
        inner = entries.group_by { |entry| [entry.kind, entry.labels[Events::WITHIN]] }
        entries.each_index.group_by { |at| [entries[at].kind, entries[at].name] }.each do |key, places|
          deduct(times, places, inner[key].to_a.sum(&:time))
        end
        times
      end

      def self.deduct(times, places, amount)
        whole = places.sum { |at| times[at] }
        amount = [amount, whole].min
        places.each do |at|
          part = whole.positive? ? amount * times[at] / whole : 0
          whole -= times[at]
          amount -= part
          times[at] -= part
        end
      end
      private_class_method :deduct

      def initialize(selection)
        @selection = selection
        @kind = selection.query.event_kind
      end

      # `values` are those of `type`, by row id.
      def call(type, values)
        entries = @selection.events.all.select do |entry|
          values[entry.row].positive? && [nil, entry.kind].include?(@kind)
        end
        entries = outermost(entries) if type == Events::TIME
        amounts = type == Events::TIME ? EventValues.own_times(entries) : entries.map(&:count)
        values.map { 0 }.tap { |counted| entries.each_with_index { |entry, at| counted[entry.row] = amounts[at] } }
      end

      private

      # Those inside no event of another kind that is counted too.
      def outermost(entries)
        counted = entries.to_h { |entry| [[entry.kind, entry.name], true] }
        entries.reject { |entry| entry.labels.except(entry.kind).any? { |key, name| counted[[key, name.to_s]] } }
      end
    end
  end
end
