# frozen_string_literal: true

# What the compiler, the linker and the C library offer to code that runs in a signal handler. Loaded by extconf.rb.

# Binding a function at its first call takes more of the signal stack than there is to spare.
append_ldflags(PLATFORM.macos? ? "-Wl,-bind_at_load" : "-Wl,-z,now")
return if PORTABLE

$defs << "-DHAVE_ELF"

unless have_header("linux/perf_event.h")
  message "Building without perf, since there is no linux/perf_event.h (linux-libc-dev, linux-headers): " \
          "ticks come no faster than the kernel's own, and there are no kernel frames.\n"
end

# Optional: elfutils gives native frames their files and lines, and the names that are not exported. It is loaded
# when first wanted, so it is not linked.
dir_config("libdw")
if enable_config("libdw", true) && have_header("elfutils/libdwfl.h")
  $defs << "-DHAVE_LIBDW"
else
  message "Building without libdw (libdw-dev, elfutils-devel): native frames get exported names only.\n"
end

# The shared libgcc that a process ends up with may be any version, so link a private copy and see that it
# finds code without the loader's lock. That takes GCC 12 on glibc 2.35.
lock_free = enable_config("unwinder", true) && checking_for("an unwinder that takes no lock") do
  program = try_link0(<<~C, "-static-libgcc")
    #include <unwind.h>
    int main(void) { return _Unwind_Backtrace(0, 0); }
  C
  program && File.binread(program).include?("_dl_find_object").tap { File.unlink(program) }
end
if lock_free
  $DLDFLAGS << " -static-libgcc"
  $defs << "-DHAVE_LOCK_FREE_UNWINDER"
end
