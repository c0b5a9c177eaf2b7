# frozen_string_literal: true

require "test_helper"
require "support/command_line"

class IdleTest < ProfilerTest
  include CommandLine

  POP = "Thread::Queue#pop@<cfunc>"
  SLEEP = "Kernel#sleep@<cfunc>"
  PUMA = "/gems/puma-6.6.0/lib/puma.rb:1"

  # Whether a wait is set aside, in a thread that also works for `busy` ms beside a main thread that works for 1 s.
  def idle?(stack, milliseconds: 500, busy: 100, thread_name: "pool", **labels)
    save("a", build_profile do |rows|
      rows.time(%w[<main> work], 1000)
      rows.time(%w[job], busy, thread_name:)
      rows.time(stack, milliseconds, state: "blocked", thread_name:, **labels)
    end)
    !json_of("report", "a")["idle"].nil?
  end

  def test_threads_with_nothing_to_do
    assert idle?(["Pool#run", POP])
    assert idle?(["Pool#run", POP, "futex@@/lib/libc.so.6"])
    assert idle?(["Puma::Reactor#select_loop@#{PUMA}", "NIO::Selector#select@<cfunc>"])
    assert idle?(["Puma::Single#run@#{PUMA}", "Thread#join@<cfunc>"], thread_name: "main")
    assert idle?(["Sidekiq::Processor#fetch", *["Redis#call"] * 20, "IO#wait_readable@<cfunc>"])
    assert idle?(["Puma::ThreadPool#spawn_thread@#{PUMA}", "(off CPU)"])
    assert idle?(["Pool#run", POP, "(waiting for CPU)"])
    assert idle?(["start!@#{PUMA}", "sleep@#{PUMA}"])
    assert idle?(["Heartbeat#run", SLEEP], milliseconds: 1000, busy: 1)
  end

  def test_a_test_suites_parent_only_waits_for_its_workers
    drb = "/usr/lib/ruby/3.4.0/drb/drb.rb:1"
    serving = ["DRb::DRbServer#main_loop@#{drb}", *["DRb::DRbMessage#load@#{drb}"] * 15]
    shutdown = "shutdown@/gems/activesupport-8.0.1/lib/active_support/testing/parallelization.rb:1"

    assert idle?([*serving, "IO#read@<cfunc>"])
    assert idle?(["<main>@/app/bin/rails:4", shutdown, SLEEP], thread_name: "main")
    refute idle?([*serving, "Prices#fetch", "IO#read@<cfunc>"])
    refute idle?(["Client#call", "DRb::DRbMessage#load@#{drb}", "IO#read@<cfunc>"])
  end

  def test_a_filter_is_from_the_total_that_the_report_opens_with
    idle?(["Pool#run", POP])

    assert_includes text_of("report", "a", "--focus", "work"), "Filtered from 1100 ms\n"
    assert_includes text_of("report", "a", "--focus", "Pool"), "from 1100 ms, and 500 ms that threads spent idle\n"
    assert_includes text_of("report", "a", "--focus", "work", "--idle"), "Filtered from 1600 ms\n"
  end

  def test_waits_that_are_part_of_the_work
    refute idle?(["<main>", POP], thread_name: "main")
    refute idle?(["Pool#run", POP], endpoint: "users#show")
    refute idle?([*["Rails#call"] * 20, POP])
    refute idle?(["Puma::Reactor#wakeup@#{PUMA}", "(waiting for CPU)"])
    refute idle?(["Job#retry", SLEEP])
    refute idle?(["Job#retry", SLEEP], busy: 1)
    refute idle?(["Api#get", "IO#read@<cfunc>"], milliseconds: 1000, busy: 1)
  end

  def test_the_report_says_so_and_can_count_them
    idle?(["Pool#run", POP])

    assert_match(/\A1100 ms = .*^Set aside: 500 ms that 1 thread spent idle \(--idle counts it\)$/m,
                 text_of("report", "a"))
    assert_match(/\A1600 ms = /, text_of("report", "a", "--idle"))
    assert_match(/\A600 ms = /, text_of("report", "a", "--thread", "pool"))
  end

  def test_nothing_is_set_aside_when_nothing_would_be_left
    save("a", build_profile { _1.time(["Pool#run", POP], 500, state: "blocked", thread_name: "pool") })

    assert_match(/\A500 ms = /, text_of("report", "a"))
  end
end
