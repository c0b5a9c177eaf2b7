# frozen_string_literal: true

# Functions that most builds of Ruby export but that no header declares. Loaded by extconf.rb.
have_func("rb_obj_memsize_of")
have_func("rb_objspace_each_objects")
have_func("rb_objspace_markable_object_p") if RUBY_VERSION < "3.4"
have_func("rb_objspace_reachable_objects_from")
have_func("rb_objspace_reachable_objects_from_root")

# A thread-local variable, which macOS does not export.
if RUBY_VERSION < "3.3" && !PLATFORM.macos?
  exported = checking_for("ruby_current_ec") do
    try_link("extern _Thread_local void *ruby_current_ec; int main(void) { return !ruby_current_ec; }")
  end
  $defs << "-DHAVE_RUBY_CURRENT_EC" if exported
end
