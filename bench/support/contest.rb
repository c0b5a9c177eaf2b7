# frozen_string_literal: true

require_relative "tools"

module Bench
  # Tools side by side on the same work. Each records a process of its own, so that no hook that one leaves behind
  # slows another or the unprofiled run. The processes take short turns, since the machine's speed drifts by far more
  # than the tools differ. Two processes differ a little too, so there are several heats, each with new ones.
  class Contest
    HEATS = 5
    WARM_TURNS = 2

    # One tool's process. It is stopped between turns, or its timers would disturb the others.
    class Runner
      def initialize(tool, prepare)
        @name = tool.name
        @pipe = IO.popen("-", "r+b") || serve(tool, prepare)
        ask("start")
      end

      # Seconds of wall time, and of the whole process's CPU time.
      def turn = ask("turn")

      # The samples that the tool took.
      def finish = ask("stop")

      def kill
        Process.kill(:KILL, @pipe.pid)
        @pipe.close
      end

      private

      def ask(request)
        Process.kill(:CONT, @pipe.pid)
        @pipe.puts(request)
        Marshal.load(@pipe).tap { Process.kill(:STOP, @pipe.pid) } # rubocop:disable Security/MarshalLoad
      rescue EOFError
        raise "the process of #{@name} died"
      end

      def serve(tool, prepare)
        work = prepare.call
        actions = { "start" => -> { tool.start.call && nil }, "turn" => -> { timed(work) }, "stop" => tool.stop }
        $stdin.each_line(chomp: true) { |request| $stdout.syswrite(Marshal.dump(actions[request].call)) }
      rescue StandardError => e
        warn e.full_message
      ensure
        exit!
      end

      def timed(work)
        cpu = nil
        { wall: Bench.wall { cpu = Bench.cpu(&work) }, cpu: }
      end
    end

    # The block runs in each process, and returns the work of one turn. A heat lasts `turns`, and at least `seconds`.
    def initialize(tools, turns: 1, seconds: 0, heats: HEATS, &prepare)
      # Code that only one process loaded would change its heap, and so how often it collects.
      tools.filter_map(&:library).each { |library| require library }
      @turns = turns
      @length = seconds
      @samples = Hash.new(0)
      @seconds = Hash.new(0)
      @heats, verdicts = Array.new(heats) { Steal.avoid { run_heat(tools, prepare) } }.transpose
      @clean = verdicts.all?
      @samples.each { |name, count| raise "#{name} took no samples" if count.zero? }
    end

    # A value for each heat: the median, over its rounds, of one tool's turn over the other's.
    def ratio(name, over: Tool.none.name, of: :cpu) = by_heat { |heat| (heat[name][of] / heat[over][of]).median }

    # Likewise, but of whole heats, so that what happens in only a few turns counts.
    def total_ratio(name, of: :cpu)
      by_heat { |heat| heat[name][of].values.sum / heat[Tool.none.name][of].values.sum }
    end

    # Likewise, the time that this share of the turns stayed within, less that of the unprofiled ones.
    def added_delay(name, share)
      by_heat { |heat| heat[name][:wall].quantile(share) - heat[Tool.none.name][:wall].quantile(share) }
    end

    # Samples for a second of work.
    def rate(name) = @samples[name] / @seconds[name]

    private

    def by_heat(&) = Series.new(@heats.map(&), clean: @clean)

    def run_heat(tools, prepare)
      GC.start
      runners = {}
      tools.each { |tool| runners[tool.name] = Runner.new(tool, prepare) }
      rounds = play(runners)
      runners.to_h { |name, runner| [name, tally(name, runner.finish, rounds.map { |round| round[name] })] }
    ensure
      runners.each_value(&:kill)
    end

    def play(runners)
      finish = Time.now + @length
      rounds = []
      until rounds.size >= WARM_TURNS + @turns && Time.now >= finish
        rounds << runners.to_a.shuffle.to_h.transform_values(&:turn)
      end
      rounds
    end

    def tally(name, samples, turns)
      @samples[name] += samples if samples
      @seconds[name] += turns.sum { |turn| turn[:wall] }
      Series.of(turns.drop(WARM_TURNS))
    end
  end
end
