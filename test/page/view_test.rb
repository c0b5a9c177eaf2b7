# frozen_string_literal: true

require_relative "page_test_case"

class ViewCommandTest < PageTestCase
  EXECUTABLE = File.expand_path("../../exe/profiler", __dir__)

  def setup
    Fixture.shop.export(File.join(dir, "shop.pb.gz"))
  end

  def test_writes_a_private_page_and_hands_it_to_the_browser
    result = view("shop.pb.gz", browser: "ln -s %s opened:unused")
    page = result.out.chomp
    600.times { File.symlink?(File.join(dir, "opened")) ? break : sleep(0.1) }

    assert_equal [0, ""], [result.status.exitstatus, result.err]
    assert_equal page, File.readlink(File.join(dir, "opened"))
    assert_equal 0o700, File.stat(File.dirname(page)).mode & 0o777

    visit("file://#{page}")

    assert_equal ["shop.pb.gz", "1000 ms"], [text("#title"), text("#total strong")]
  end

  def test_compares_with_a_base
    view("shop.pb.gz", "shop.pb.gz", "--base", "shop.pb.gz", "--no-open", "-o", "diff.html")
    visit("file://#{dir}/diff.html")

    assert_equal ["shop.pb.gz → 2 profiles", "wall: 1000 ms → 2000 ms"], [text("#title"), text("#total strong")]
  end

  def test_without_a_browser_it_still_leaves_the_page
    { nil => /no desktop/, "no-such-browser" => /cannot open a browser.*no-such-browser/ }.each do |browser, message|
      result = view("shop.pb.gz", "-o", "a $(b); c.html", browser:)

      assert_equal [0, "#{dir}/a $(b); c.html\n"], [result.status.exitstatus, result.out]
      assert_match message, result.err
      assert_path_exists result.out.chomp
    end
  end

  def test_refuses_bad_input_and_never_overwrites_its_profile
    { [] => [2, /name a profile/], %w[missing.pb.gz] => [1, /missing\.pb\.gz/],
      %w[shop.pb.gz -o ./shop.pb.gz] => [2, /would overwrite/],
      %w[shop.pb.gz -o new.PB.gz] => [2, /would pass for a profile/] }.each do |arguments, (status, message)|
      result = view(*arguments)

      assert_equal [status, ""], [result.status.exitstatus, result.out]
      assert_match message, result.err
    end
    assert_equal ["shop.pb.gz"], Dir.children(dir)
  end

  private

  def view(*arguments, browser: nil)
    env = { "BROWSER" => browser, "TMPDIR" => dir, "DISPLAY" => nil, "WAYLAND_DISPLAY" => nil,
            "WSL_DISTRO_NAME" => nil }
    run_command(*RUBY, EXECUTABLE, "view", *arguments, env:)
  end
end
