# frozen_string_literal: true

module Profiler
  # Gives the `(not sampled)` CPU time of many short threads or requests to the stacks that stand for it.
  #
  # Something shorter than a tick gets one only now and then, and no more time than it took. So each such tick lacks
  # some of the time that a tick stands for, and over many of them those amounts add up to what went unsampled. Time
  # moves only to samples that have all of its labels, and stays with its own thread.
  class UnsampledTime
    NAME = "(not sampled)"

    # Less than this many ticks' worth may be one thread's own, and under this share of the CPU time it hardly matters.
    LEAST_TICKS = 4
    LEAST_SHARE = 0.005

    # By chance, ticks may lack less than went unsampled. Far less means that it was something else, such as lost ticks.
    MOST_PER_LACKING = 2

    # These say who ran, and not what for. Threads whose names differ only in their numbers are of one kind.
    IDENTITY = %w[thread_id thread_name pid span_id local_root_span_id].freeze

    # `amount` is a row's unsampled CPU time, or else what its ticks lack.
    Share = Struct.new(:row, :amount)

    # Changes the tables, and returns those and the stats to use. A timeline would no longer match its rows.
    def self.redistribute(tables, stats)
      unsampled = stats.values_at(:unsampled_ns).grep(Integer).sum
      tick = stats.values_at(:tick_ns).grep(Integer).sum
      worthwhile = tick.positive? && unsampled >= LEAST_TICKS * tick && tables.event_count.zero?
      moved = worthwhile ? new(tables, tick).call(unsampled) : 0
      return [tables, stats] if moved.zero?

      without_empty_rows = tables.extract
      tables.comments.each { |text| without_empty_rows.add_comment(text) }
      [without_empty_rows, stats.merge(unsampled_ns: [unsampled - moved, 0].max)]
    end

    def initialize(tables, tick)
      @tables = tables
      @tick = tick
      @ticks, @cpu, @wall = %w[samples cpu wall].map { |name| tables.column(name)&.then { tables.row_values(_1) } }
      @stacks = tables.row_stacks
      @sets = tables.row_labels
      @moved = 0
    end

    # Returns how much it moved.
    def call(unsampled)
      return 0 unless @ticks && @cpu && unsampled >= @cpu.sum * LEAST_SHARE

      @labels = @tables.labels
      debts, credits = shares
      debts.sort_by { |kind, _| -kind.size }.each do |kind, rows|
        match(rows, credits.select { |other, _| other >= kind }.values.flatten(1))
      end
      @moved
    end

    private

    # The unsampled rows, and the rows that lack time, each by the labels that say what it was for.
    def shares
      names = unsampled_stacks
      running = (1..@tables.row_count).select { |row| @labels[@sets[row]]["state"] == "running" }
      unsampled, sampled = running.partition { |row| names.include?(@stacks[row]) }
      [unsampled.map { |row| Share.new(row, @cpu[row]) },
       sampled.group_by { |row| @sets[row] }.values.flat_map { |rows| lacking(rows) }]
        .map { |list| list.group_by { |share| kind_of(@labels[@sets[share.row]]) } }
    end

    def unsampled_stacks
      functions = @tables.functions
      frames = @tables.frames
      leaves = @tables.stack_frames
      @tables.stack_parents.each_with_index.filter_map do |parent, stack|
        stack if stack.positive? && parent.zero? && functions[frames[leaves[stack]].first]&.first == NAME
      end
    end

    # Taken over a thread's rows together, since in a long run one tick comes early and the next late.
    def lacking(rows)
      amounts = rows.to_h { |row| [row, (@ticks[row] * @tick) - @cpu[row]] }
      net = amounts.values.sum
      return [] unless net.positive?

      amounts.select! { |_row, amount| amount.positive? }
      gross = amounts.values.sum
      amounts.map { |row, amount| Share.new(row, amount * net / gross) }
    end

    def kind_of(labels) = labels.except(*IDENTITY).merge("thread_name" => labels["thread_name"].to_s.delete("0-9"))

    def match(debts, credits)
      due = debts.sum(&:amount)
      offered = credits.sum(&:amount)
      return if due < LEAST_TICKS * @tick || offered.zero?

      total = [due, offered * MOST_PER_LACKING].min
      parts = credits.map { |credit| use(credit, scaled(credit.amount, total, offered)) }
      debts.each { |debt| move(debt.row, scaled(debt.amount, total, due), parts) }
    end

    def scaled(amount, part, whole) = ((amount * part) + whole - 1) / whole

    def use(credit, amount)
      credit.amount = [credit.amount - amount, 0].max
      Share.new(credit.row, amount)
    end

    def move(row, amount, parts)
      while amount.positive? && (part = parts.last)
        cpu = [amount, part.amount].min
        take(row, cpu, part.row) if cpu.positive?
        amount -= cpu
        parts.pop if (part.amount -= cpu).zero?
      end
    end

    def take(row, cpu, target)
      wall = @wall ? @wall[row] * cpu / @cpu[row] : 0
      @cpu[row] -= cpu
      @wall[row] -= wall if @wall
      @moved += cpu
      values = @tables.columns.map { |name, _unit| { "cpu" => cpu, "wall" => wall }.fetch(name, 0) }
      labels = @labels[@sets[target]].except(*IDENTITY).merge(@labels[@sets[row]].slice(*IDENTITY))
      @tables.add_row(@stacks[row], @sets[row], values.map(&:-@))
      @tables.add_row(@stacks[target], @tables.add_label_set(labels.to_a), values)
    end
  end
  private_constant :UnsampledTime
end
