# frozen_string_literal: true

module Profiler
  # Shares out each row of a profile among parts of its timeline. Amounts are rounded so that the parts add up.
  class TimelineSplit
    # Allocations and the live heap are not on the timeline.
    UNTIMED = /\A(?:alloc|inuse)_/
    # The part for what the timeline does not hold.
    REST = :rest
    # Entries are rounded to microseconds, and in other profilers' files more coarsely.
    TOLERANCE = 0.01

    def initialize(tables)
      @tables = tables.extract
      @columns = tables.columns.map(&:first)
      @timed = @columns.map { |name| !UNTIMED.match?(name) }
      @count, @event_time = %w[event_count event_time].map { |name| tables.column(name) }
      @clock = tables.column("wall") || tables.column("cpu")
      @variances = @columns.each_index.to_h { |column| [column, @tables.row_variances(column)] }.compact
    end

    # Returns new Tables, whose timeline is `shift` microseconds earlier. It can be called once.
    #
    # `pieces` gets an entry's start and length, and whether it is an event. It returns those of its pieces that are
    # kept, each as a part, a start and a length. The block gets a part, and returns the labels to add to its samples,
    # or nil to leave them out.
    def call(pieces, shift: 0)
      sets = @tables.label_sets
      made = {} # : Hash[untyped, Integer?]
      take_rows.each.with_index(1) do |(stack, set, values, entries), source|
        parts(values, entries, pieces) do |part, amounts, kept|
          labels = made[[set, part]] ||= yield(part)&.then { |more| @tables.add_label_set(sets[set] + more.to_a) }
          next unless labels

          row = @tables.add_row(stack, labels, amounts)
          copy_variances(source, row) if part == REST
          kept.each { |_part, start, length| @tables.add_event(row, start - shift, length) }
        end
      end
      @tables.extract
    end

    private

    def take_rows
      entries = Array.new(@tables.row_count + 1) { [] } # : Array[Array[[Integer, Integer]]]
      rows, starts, lengths = @tables.events
      rows.each_with_index { |row, at| entries[row] << [starts[at], lengths[at]] }
      values = @columns.each_index.map { |column| @tables.row_values(column) }.transpose
      @tables.row_stacks.zip(@tables.row_labels, values, entries).drop(1).tap { @tables.clear_rows }
    end

    def parts(values, entries, pieces)
      event = event?(values)
      wholes = wholes(values, entries, event)
      done = [0, 0]
      entries.flat_map { |start, length| pieces.call(start, length, event) }.group_by(&:first).each do |part, kept|
        reached = [done[0] + kept.sum(&:last), done[1] + kept.size]
        yield part, subtract(portion(values, reached, wholes), portion(values, done, wholes)), kept
        done = reached
      end
      rest = subtract(values, portion(values, [entries.sum(&:last), entries.size], wholes))
      yield REST, rest, [] if rest.any?(&:nonzero?) && !rounded_away?(values, wholes)
    end

    def copy_variances(source, row) = @variances.each { |column, all| @tables.add_variance(row, column, all[source]) }
    def event?(values) = @count&.then { |column| values[column].positive? } || false

    # A row of under a microsecond has no entry.
    def rounded_away?(values, wholes)
      wholes[0].zero? && values.each_index.none? { |column| !@timed[column] && values[column].nonzero? }
    end

    # The microseconds and the count of events that the row stands for. Its entries may be fewer.
    def wholes(values, entries, event)
      held = entries.sum(&:last)
      measured = (event ? @event_time : @clock)&.then { |column| values[column] / 1000 } || held
      whole = measured > (held * (1 + TOLERANCE)) + entries.size + 10 ? measured : held
      [whole, event ? [values[@count.to_i], entries.size].max : 0]
    end

    # What so many microseconds, and so many events, have of each column.
    def portion(values, reached, wholes)
      values.each_with_index.map do |value, column|
        measure = column == @count ? 1 : 0
        whole = wholes[measure]
        @timed[column] && whole.positive? ? ((value * reached[measure]) + (whole / 2)) / whole : 0
      end
    end

    def subtract(values, others) = values.each_index.map { |column| values[column] - others[column] }
  end
  private_constant :TimelineSplit
end
