# frozen_string_literal: true

require_relative "run_case"

# The methods that `profiler run` wraps behave as they did.
class ExitHooksTest < RunCase
  parallelize_me!

  STUB = "require #{$LOAD_PATH.resolve_feature_path("minitest/mock").last.dump}".freeze

  %w[Kernel Process self].each do |owner|
    define_method("test_exec_and_exit_bang_work_after_a_stub_on_#{owner}") do
      result = profile_script(<<~RUBY, "--quiet")
        #{STUB}
        %i[exec exit!].each { |name| #{owner}.stub(name, :stubbed) { print #{owner}.send(name, 1), " " } }
        $stdout.flush
        print Process.wait2(fork { first; #{owner}.send(:exit!, 7) }).last.exitstatus
        $stdout.flush
        second
        #{owner}.send(:exec, { "WORD" => " done" }, "sh", "-c", 'printf "$WORD"', err: File::NULL)
      RUBY

      assert_equal "stubbed stubbed 7 done", result.out, result.err
      assert_worked profile, "first", "second"
    end
  end

  def test_daemon_works_after_a_stub
    assert_success autostart("#{STUB}; Process.stub(:daemon, 0) { Process.daemon }; first; Process.daemon; second")
    wait_for_daemon

    assert_worked profile, "first", "second"
  end

  def test_an_alias_chain_runs_once_and_nothing_becomes_public
    result = profile_script(<<~RUBY, "--quiet")
      module Kernel
        alias_method :old_exec, :exec
        private def exec(...) = $stdout.syswrite("chained ") && old_exec(...)
      end
      $stdout.syswrite(%i[exec exit! unprofiled_exec].map { Object.new.respond_to?(_1) }.uniq.inspect)
      first
      exec "echo", "done"
    RUBY

    assert_equal "[false]chained done\n", result.out, result.err
    assert_worked profile, "first"
  end

  def test_another_ractor_can_exec_and_exit
    { 'exec("sh", "-c", "exit 5")' => 5, "exit!(6)" => 6 }.each do |call, status|
      result = profile_script("Warning[:experimental] = false; Ractor.new { #{call} }; sleep 50", "--quiet")

      assert_equal status, result.status.exitstatus, result.err
      refute_match(/Error/, result.err)
    end
  end
end
