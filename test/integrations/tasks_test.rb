# frozen_string_literal: true

require_relative "helper"
require "profiler/middleware"

class TasksTest < IntegrationTest
  parallelize_me!

  RAKE = [*RUBY, Gem.bin_path("rake", "rake")].freeze

  def setup
    write("Rakefile", <<~RUBY)
      require "profiler/tasks"
      #{WORK}
      work :prepare, :build
      task(:prepare) { prepare }
      task(:build, %i[a b] => :prepare) { |_task, arguments| build || warn(arguments.to_a.inspect) }
      task(:fail) { build || raise("broken") }
      Profiler::RakeTask.new(:perf) do |task|
        task.options = { mode: :cpu, interval: 2000 }
        task.out = "reports/perf.pb.gz"
      end
    RUBY
  end

  def test_run_profiles_a_task_with_its_prerequisites_and_arguments
    result = assert_success rake("profiler:run[build,1,2]")

    assert_equal %(["1", "2"]\n), result.err
    assert_match(%r{\A#{dir}/profile-[\d-]+\.pb\.gz\n\z}, result.out)
    assert_worked Pprof.read(result.out.chomp), "prepare", "build"
  end

  def test_a_failing_task_still_leaves_its_profile
    result = rake("profiler:run[fail]", "PROFILER_OUT=fail.pb.gz")

    assert_equal [1, "#{path("fail.pb.gz")}\n"], [result.status.exitstatus, result.out]
    assert_includes result.err, "broken"
    assert_worked Pprof.read(path("fail.pb.gz")), "build"
  end

  def test_a_configured_task_is_overridden_by_variables
    assert_success rake("perf:run[prepare]", env: { "PROFILER_INTERVAL" => "500" })
    profile = Pprof.read(path("reports/perf.pb.gz"))

    assert_equal ["cpu", 500_000], [profile.default_type, profile.period]
  end

  def test_every_way_to_record_turns_the_timeline_on_for_a_trace
    assert_success rake("profiler:run[prepare]", "PROFILER_OUT=a.trace.json")
    assert_success run_command(*PROFILER, *%w[run -q -o b.trace.json --], *RUBY, "-e", "sleep 0.01")
    assert_success run_command(*RUBY, "-rprofiler/autostart", "-e", "sleep 0.01",
                               env: { "PROFILER_OUT" => "c.trace.json" })

    %w[a b c].each { |name| assert_includes File.read(path("#{name}.trace.json")), "traceEvents" }
  end

  def test_mistakes_are_one_line_and_run_nothing
    { %w[profiler:run] => /name the task/, %w[profiler:run[build] PROFILER_MODE=fast] => /PROFILER_MODE must be/,
      %w[profiler:run[build] PROFILER_OUT=Rakefile/x] => /cannot write/, %w[profiler:dump[abc]] => /pid must be/,
      %w[profiler:merge[nowhere]] => /No such file.*nowhere/ }.each do |words, message|
      result = rake(*words)

      assert_equal [1, "", 1], [result.status.exitstatus, result.out, result.err.lines.size], result.err
      assert_match message, result.err
    end
  end

  def test_merge_joins_a_folder_or_one_endpoint_and_says_what_it_skips
    totals = record_requests("a#index", "a#index", "GET /b,c")
    write("profiles/cut.pb.gz", File.binread(profiles.first)[0, 40])
    all = assert_success rake("profiler:merge[profiles]")

    assert_equal totals.values.sum, Pprof.read(all.out.chomp).total(:wall)
    assert_match(/skipped: .*cut\.pb\.gz/, all.err)
    totals.each do |endpoint, total|
      assert_equal total, Pprof.read(rake("profiler:merge[profiles,#{endpoint}]").out.chomp).total(:wall)
    end
    assert_match(/no profiles of "a#show".* it has "GET .b,c", "a#index"/, rake("profiler:merge[profiles,a#show]").err)
  end

  def test_rails_defines_the_tasks_once_and_with_its_folder
    slow!
    bundled!
    record_requests("a#index")
    write("Rakefile", %(require #{SHOP.dump}\nrequire "profiler/tasks"\nRails.application.load_tasks))
    result = assert_success rake("profiler:merge", env: { "SHOP_CONFIG" => 'config.profiler.directory = "profiles"' })

    assert_equal Pprof.read(profiles.first).total(:wall), Pprof.read(result.out.chomp).total(:wall)
  end

  private

  def rake(*words, **options) = run_command(*RAKE, *words, **options)

  # Returns each endpoint's wall time.
  def record_requests(*endpoints)
    app = Profiler::Middleware.new(->(_env) { [sleep(0.01), {}, []] }, directory: path("profiles"), fraction: 1)
    endpoints.each { |endpoint| app.call({ "profiler.endpoint" => endpoint }) }
    eventually("the files") { profiles.size == endpoints.size }
    internal(:ProfileName).list(path("profiles")).group_by(&:endpoint).transform_values do |names|
      names.sum { |name| Pprof.read(path("profiles/#{name}")).total(:wall) }
    end
  end
end
