# frozen_string_literal: true

require_relative "run_case"

# `profiler run` never claims a profile that it lacks.
class LostPartsTest < RunCase
  parallelize_me!

  FULL_DISK = 'trap("XFSZ", "IGNORE"); Process.setrlimit(:FSIZE, 300)'

  def test_a_suite_that_leaves_fakefs_on_keeps_its_profile
    assert_success profile_script("#{requiring("fakefs")}; first; Process.wait(fork { second })")

    assert_worked profile, "first", "second"
  end

  def test_a_part_that_cannot_be_saved_fails_the_run_and_is_named_in_the_profile
    result = profile_script("first; print Process.wait(fork { second; $stderr.reopen(IO::NULL); #{FULL_DISK} })")
    line = "the profile lacks process #{result.out}, which could not be saved"

    assert_equal [1, 1], [result.status.exitstatus, result.err.scan(line).size], result.err
    assert_includes profile.comments, "profiler: #{line}"
    assert_worked profile, "first"
  end

  def test_a_killed_child_is_named_and_fails_nothing
    result = assert_success profile_script("2.times { Process.wait(fork { Process.kill(:KILL, $$) }) }", "--quiet")

    assert_match(/lacks 2 processes \(\d+, \d+\), each of which was killed/, result.err)
  end

  def test_a_ruby_command_that_leaves_no_profile_fails_the_run
    { "#{RbConfig.ruby} -e 'Process.kill(:KILL, $$)'; true" => /was killed/,
      "PROFILER_MODE=fast #{RbConfig.ruby} -e 1" => /could not be recorded/,
      "RUBYOPT= #{RbConfig.ruby} -r./taken -rprofiler/autostart -e 1" => /needs the constant.*could not be recorded/m,
      "#{RbConfig.ruby} -e 1; rm -r scratch/*" => /something deleted/ }.each do |command, message|
      write("taken.rb", "Profiler = 1")
      result = run_command(*run_words, "sh", "-c", command, env: environment)

      assert_equal 1, result.status.exitstatus, command
      assert_match message, result.err
    end
  end

  def test_spring_is_turned_off_or_else_named
    result = assert_success profile_script('print ENV["DISABLE_SPRING"]', "--quiet")

    assert_equal "1", result.out
    refute_match(/spring/i, result.err)
    assert_match(/^profiler: this is a Spring client/, profile_script(requiring("spring/client"), "--quiet").err)
  end

  def test_a_program_with_its_own_profiler_constant_is_told
    ["class Profiler; end", "module Profiler; def self.lap = 1; end", "Profiler = Class.new",
     "Profiler.new # as if an autoloader had skipped it"].each do |code|
      assert_match(/^profiler: .*a constant of its own named Profiler/, profile_script(code, "--quiet").err, code)
    end
    refute_match(/of its own/, profile_script("Profiler.run { 1 }; Profiler::Profile.nope", "--quiet").err)
  end

  private

  def requiring(feature)
    folders = Gem::Specification.find_by_name(feature[/\w+/]).full_require_paths
    "$LOAD_PATH.concat(#{folders}); require #{feature.dump}"
  end
end
