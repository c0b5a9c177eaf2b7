# frozen_string_literal: true

require_relative "../../support/call_graph"
require_relative "../../support/safety_test_case"

# What the signal handlers may call. Before a name is added here, make sure that it takes no lock, never calls
# malloc and cannot raise.
class HandlerTest < SafetyTest
  # The handlers, and what they call through a pointer.
  ROOTS = %w[on_signal on_fault signal_handler_on_tick pages_allocator read_frames unwind].freeze

  ALLOWED = [
    # On POSIX's list.
    %w[clock_gettime memcmp memcpy memmove memset strncmp strnlen sigaction sigaddset sigemptyset pthread_sigmask
       open read strstr strlen sigfillset waitpid _exit close fcntl raise siglongjmp __longjmp_chk __sigsetjmp],
    # Plain system calls, and what the compiler adds.
    %w[mmap mremap munmap ioctl getrlimit prctl clock_getres syscall pthread_self pthread_getcpuclockid
       getpagesize __errno_location __stack_chk_fail __memcpy_chk],
    # Lock-free, as os/probes.rb checks.
    %w[_dl_find_object _Unwind_Backtrace _Unwind_FindEnclosingFunction _Unwind_GetIPInfo _Unwind_GetRegionStart],
    # Made for signal handlers.
    %w[rb_postponed_job_trigger rb_postponed_job_register_one],
    # These only read, as they are called.
    %w[rb_profile_frames rb_profile_thread_frames rb_profile_frame_first_lineno rb_during_gc rb_gc_count
       rb_gc_latest_gc_info rb_fiber_current ruby_native_thread_p ruby_thread_has_gvl_p rb_sourceline
       rb_profile_frame_path rb_profile_frame_absolute_path rb_profile_frame_label
       rb_objspace_markable_object_p]
  ].flatten.freeze

  def test_the_handlers_reach_only_allowed_functions
    graph = CallGraph.new($LOADED_FEATURES.grep(%r{/profiler\.so\z}).first)
    imports = graph.imports_from(ROOTS, closed: /\A_Unwind_/)

    assert_empty %w[rb_profile_frames mmap clock_gettime] - imports.keys, "the graph misses known calls"
    assert_empty(imports.except(*ALLOWED).map { |name, path| [*path, name].join(" > ") })
  end

  # The graph cannot see which allocator a table was given, nor into Ruby and the unwinder.
  def test_nothing_calls_malloc_in_a_handler
    result = told(<<~RUBY, env: { "LD_PRELOAD" => shim })
      require #{shim.dump}
      Profiler.start(**EVERYTHING)
      60.times { |index| Profiler.with_labels(index:) { descend(index * 10) { churn 0.001 } } }
      tell mallocs: mallocs_in_handlers, samples: Profiler.stop.stats[:samples]
    RUBY

    assert_equal 0, result[:mallocs]
    assert_predicate result[:samples], :positive?
  end
end
