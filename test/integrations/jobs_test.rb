# frozen_string_literal: true

require_relative "helper"

class JobsTest < IntegrationTest
  parallelize_me!

  SIDEKIQ = [*RUBY, Gem.bin_path("sidekiq", "sidekiq"), "-e", "production", "-c", "3", "-r", "./boot.rb"].freeze
  JOBS = <<~RUBY.freeze
    #{WORK}
    work :mail, :bill
    class MailJob
      include Sidekiq::Job
      sidekiq_options retry: false
      def perform(name)
        mail
        File.write(name, "")
        raise "bounced" if name == "failing"
      end
    end
  RUBY

  def test_sidekiq_alone_labels_every_job_and_profiles_the_chosen
    run_sidekiq(%w[plain asked chosen failing], <<~RUBY)
      require "profiler"
      #{JOBS}
      Sidekiq.configure_server do |config|
        choose = ->(job) { job.to_a == ["MailJob", "default", ["chosen"]] }
        config.server_middleware { |chain| chain.add Profiler::SidekiqMiddleware, profile_if: choose, mode: :cpu }
      end
      Profiler.start(out: "all.pb.gz")
      %w[plain chosen].each { |name| MailJob.perform_async(name) }
      %w[asked failing].each { |name| MailJob.set(profiler: true).perform_async(name) }
    RUBY

    assert_equal ["MailJob"] * 3, internal(:ProfileName).list(path("tmp/profiles")).map(&:endpoint)
    profiles("tmp/profiles").each { |file| assert_worked Pprof.read(file), "mail" }
    assert_operator Pprof.read(path("all.pb.gz")).total(:cpu, under: /mail\z/, job: "MailJob"), :>, 160 * MS
    assert_match(/RuntimeError: bounced|bounced \(RuntimeError\)/, File.read(path("background.log")))
  end

  def test_rails_wires_active_job_and_sidekiq_and_profiles_no_job_twice
    run_sidekiq(%w[native plain asked chosen], <<~RUBY)
      ENV["SHOP_CONFIG"] = 'config.profiler.jobs.profile_if = ->(job) { (job.arguments & %w[native chosen]).any? }'
      require #{SHOP.dump}
      #{JOBS}
      Profiler.start(out: "all.pb.gz")
      MailJob.perform_async("native")
      %w[plain chosen].each { |name| InvoiceJob.perform_later(name) }
      InvoiceJob.set(profiler: true).perform_later("asked")
      Profiler.with_labels(endpoint: "caller") { InvoiceJob.perform_now }
    RUBY
    all = Pprof.read(path("all.pb.gz"))

    assert_equal %w[InvoiceJob InvoiceJob MailJob],
                 internal(:ProfileName).list(path("tmp/profiles")).map(&:endpoint).sort
    profiles("tmp/profiles").grep(/Invoice/).each { |file| assert_worked Pprof.read(file), "Catalog.compute" }
    assert_operator all.total(:cpu, job: "InvoiceJob", endpoint: "InvoiceJob"), :>, 120 * MS
    assert_operator all.total(:cpu, job: "InvoiceJob", endpoint: "caller"), :>, 30 * MS
  end

  def test_a_bad_option_fails_no_sidekiq_job
    result = assert_ruby(<<~RUBY)
      2.times { Profiler::SidekiqMiddleware.new(fraction: 7).call(nil, { "class" => "A" }, "default") { print "ran " } }
    RUBY

    assert_equal "ran ran ", result.out
    assert_match(/\Aprofiler: .*fraction must be.*\n\z/, result.err)
  end

  private

  # Each job writes the file that it is named after. Sidekiq finishes its jobs before it exits.
  def run_sidekiq(jobs, boot)
    slow!
    write("boot.rb", boot)
    url = "unix://#{path("redis.sock")}"
    in_background("redis-server", "--port", "0", "--unixsocket", path("redis.sock"), "--save", "", log: "redis.log") do
      eventually("Redis") { File.read(path("redis.log")).match?(/ready to accept/i) }
      in_background(*SIDEKIQ, env: { "REDIS_URL" => url }) do |pid, waiter|
        eventually("the jobs") do
          flunk File.read(path("background.log")) unless waiter.alive?
          jobs.all? { |name| File.exist?(path(name)) }
        end
        Process.kill(:TERM, pid)

        assert_predicate status_of(waiter), :success?
      end
    end
  end
end
