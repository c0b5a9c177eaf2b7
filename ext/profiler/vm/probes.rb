# frozen_string_literal: true

# Functions that most builds of Ruby export but that no header declares. Loaded by extconf.rb.
have_func("rb_obj_memsize_of")
have_func("rb_objspace_markable_object_p") if RUBY_VERSION < "3.4"
have_func("rb_objspace_reachable_objects_from")
have_func("rb_objspace_reachable_objects_from_root")
