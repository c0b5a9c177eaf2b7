# frozen_string_literal: true

# What this Ruby's C API offers. Loaded by extconf.rb; only vm/ reads the answers.
have_func("rb_postponed_job_preregister", "ruby/debug.h")
have_func("rb_profile_thread_frames", "ruby/debug.h")
have_func("rb_internal_thread_add_event_hook", "ruby/thread.h")
have_func("rb_internal_thread_specific_get", "ruby/thread.h")
have_func("rb_obj_memsize_of")
