# frozen_string_literal: true

require "test_helper"

# bin/setup runs on a PATH of stand-ins here, so it installs nothing.
class SetupTest < ProfilerTest
  SETUP = File.expand_path("../../bin/setup", __dir__)

  def setup
    program("dirname", %(echo "${1%/*}"))
    %w[make ruby].each { |name| program(name, "") }
    program("cc", 'case "$*" in *protobuf-c*) exit 1;; esac')
    program("id", "echo 1000")
  end

  def test_nothing_is_installed_when_nothing_is_missing
    program("cc", "")
    result = set_up

    assert_equal ["", "", true], [result.out, result.err, result.status.success?]
  end

  def test_it_says_what_it_installs_and_uses_sudo
    program("apt-get", "exit 1")
    program("sudo", "echo \"$*\" >> #{dir}/sudo.log")

    assert_equal "Installing with sudo apt-get: libprotobuf-c-dev\n", set_up.out
    assert_match(/apt-get -qq update\n.*apt-get .*install .*libprotobuf-c-dev\n/, File.read("#{dir}/sudo.log"))
  end

  def test_without_sudo_it_gives_the_command_for_root
    program("apt-get", "exit 1")
    result = set_up

    assert_equal ["As root, run: apt-get install libprotobuf-c-dev\n", false], [result.err, result.status.success?]
  end

  def test_without_apt_it_lists_the_packages
    result = set_up

    assert_match(/your package manager.*\n  libprotobuf-c-dev\n/, result.err)
    refute_predicate result.status, :success?
  end

  private

  def program(name, body) = File.write("#{dir}/#{name}", "#!/bin/sh\n#{body}\n", perm: 0o755)
  def set_up = run_command("/bin/bash", SETUP, "build", env: { "PATH" => dir })
end
