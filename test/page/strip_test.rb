# frozen_string_literal: true

require "cgi"
require "net/http"
require "pty"
require "rack"
require "timeout"
require_relative "page_test_case"
require "profiler/formats/span_reader"
require_relative "../support/continuous_folder"

# A continuous folder in the Browser, and in `profiler view`.
class StripTest < PageTestCase
  include ContinuousFolder

  EXECUTABLE = File.expand_path("../../exe/profiler", __dir__)
  NO_DESKTOP = %w[BROWSER DISPLAY WAYLAND_DISPLAY WSL_DISTRO_NAME].to_h { |name| [name, nil] }.freeze

  def run = in_zone("UTC") { super }

  def test_every_route_is_behind_the_authoriser
    window(0)
    %w[/ /continuous /span?at=14:00 /span.pb.gz?at=14:00].each do |path|
      assert_equal([403, 403, 200], [nil, proc { false }, proc { true }].map { app(_1).get(path).status }, path)
    end
  end

  def test_the_lanes_add_up_the_processes
    [7, 8].each { |pid| incident(pid:) }
    window(180, pid: 9) do |rows|
      rows.time(["Db#read"], 4000, state: "blocked", endpoint: "a#b")
      rows.time(["Pool#wait"], 9000, state: "blocked")
    end

    assert_equal ["20%", "0.0%", "0.0%", "0.0%", "100 MiB"], column("14:02:50")
    assert_equal ["130%", "40%", "20%", "40%", "300 MiB"], column("14:03:00")
  end

  def test_what_continuous_mode_writes_fills_the_lanes
    assert_ruby(<<~RUBY)
      Profiler::Continuous.start(directory: "continuous")
      300_000.times { |number| number.to_s }
    RUBY
    lanes = app.get("/").body.scan(/>(\w[\w ]*) <output[^>]*>([^<]*)/).to_h

    assert_match(/\Apeak [\d.]*[1-9][\d.]*%/, lanes["CPU"])
    assert_match(/\Apeak [\d.]+ MiB/, lanes["RSS"])
  end

  def test_what_was_not_recorded_is_blank_and_not_zero
    [0, 10, 600].each { |from| window(from, ruby: "3.1.2") }

    assert_equal [["10%", "", "0.0%", "0.0%", ""], [""] * 5], [column("14:00:10"), column("14:05:00")]
    assert_match(%r{GVL waiting <output[^>]*>not recorded</output>}, app.get("/").body)
  end

  def test_with_no_time_to_read_every_file_it_estimates_and_still_finds_a_stall
    (1..8).each do |pid|
      30.times { |at| window(at * 10, pid:) unless pid == 1 && (10..12).cover?(at) }
    end
    window(100, 30, pid: 1) { |rows| rows.time(["Db#query"], 27_000) }
    activity = activity(seconds: 0)

    assert_operator activity.share, :<, 0.2
    assert_equal(([0.8] * 10) + ([1.7] * 3) + ([0.8] * 17), activity.series("running").map { |cores| cores.round(2) })
  end

  def test_a_span_downloads_and_a_bad_one_says_why
    incident

    assert_equal 54 * SECOND, Profiler.load(StringIO.new(app.get("/span.pb.gz?at=14:03").body)).total
    { "/span" => [400, /say which span/], "/span?at=noon" => [400, /at takes 14:03/],
      "/span?at=14:03&against=%FF" => [400, /against takes/], "/?at=%3Cb%3E%22" => [400, /not &lt;b&gt;&quot;/],
      "/span?at=15:00" => [404, /the folder covers 2026-03-01 14:00:00 to 14:06:00/] }.each do |path, (status, words)|
      response = app.get(path)

      assert_equal status, response.status, path
      assert_match words, response.body
      refute_match(/<b>|#{dir}/, response.body)
    end
  end

  def test_damaged_files_and_links_are_left_out
    files = incident
    File.write(files[18], "\0damaged")
    File.rename(files[19], "#{dir}/elsewhere")
    File.symlink("#{dir}/elsewhere", files[19])
    profile = Profiler.load(StringIO.new(app.get("/span.pb.gz?at=14:03").body))

    assert_equal 36 * SECOND, profile.total
    assert_match(/cannot read continuous-20260301T140310/, profile.stats[:warning])
    assert_includes app.get("/").body, "cannot be read are left out: 2"
  end

  def test_a_long_span_is_an_even_share_of_its_files
    incident
    reader = Profiler.const_get(:SpanReader).of([folder])
    merge = reader.read(reader.covered, most: 12)

    assert_equal 28 * SECOND, merge.profile.total
    assert_match(/an even 33\.3% of its files/, merge.profile.stats[:warning])
  end

  def test_a_folder_of_both_kinds_links_each_page_to_the_other
    assert_equal 404, app.get("/continuous").status
    FileUtils.cp(window(0), "#{folder}/20260301T101500.250Z-a.b-182ms-#{"0" * 16}.pb.gz")

    assert_includes app.get("/", "SCRIPT_NAME" => "/p").body, %(href="/p/continuous")
    assert_includes app.get("/continuous", "SCRIPT_NAME" => "/p").body, %(href="/p/">Requests)
  end

  def test_dragging_shows_a_flame_graph_which_compares_with_the_span_before
    slow!
    incident
    serving("--serve", "--no-open") do |url|
      visit(url, ready: "#track")
      chromium.call("mouse.move", *point("#track", 0.51, 0))

      assert_equal ["2026-03-01 14:03:00 to 14:03:10", "CPU 60%"], [text("#shown"), text("#titles p")]
      drag_strip(0.66, 0.51)

      assert_equal ["2026-03-01 14:03:00 to 14:04:00 UTC", "54.0 s"], framed("#title", "#total strong")
      follow("#compare", "#earlier")

      assert_equal ["wall: 6000 ms → 54.0 s"], framed("#total strong")
      follow("#zoom", "#all")

      assert_equal "2026-03-01 14:03:00 to 14:04:00 UTC", text("#shown")
    end
  end

  def test_in_a_terminal_view_serves_the_folder_at_a_secret_path
    window(0)
    serving do |url|
      uri = URI(url)

      assert_equal ["127.0.0.1", "200"], [uri.host, Net::HTTP.get_response(uri).code]
      assert_equal(%w[403 403], ["/", "/#{"0" * 32}/continuous"].map { Net::HTTP.get_response(uri + _1).code })
      assert_match(%r{\AHTTP/1.1 400}, TCPSocket.open(uri.host, uri.port) { _1.write("nonsense\r\n\r\n") && _1.read })
    end
  end

  def test_the_browser_is_led_there_by_a_private_file
    slow!
    window(0)
    serving(browser: "ln -s %s #{dir}/opened.html") do |url|
      sleep 0.05 until File.symlink?("#{dir}/opened.html")
      visit("file://#{dir}/opened.html", ready: "#track")

      assert_equal url, script("location.href")
      assert_equal 0o700, File.stat(File.dirname(File.readlink("#{dir}/opened.html"))).mode & 0o777
    end
  end

  def test_for_a_script_view_still_writes_a_page_and_ends
    slow!
    window(0)
    piped = run_command(*RUBY, EXECUTABLE, "view", folder, env: NO_DESKTOP.merge("TMPDIR" => dir))
    pages = [%w[--no-open], ["--out", "#{dir}/a.html"]].map do |words|
      in_terminal(*words) { |output, pid| output.gets.strip.tap { Process.wait(pid) } }
    end

    [piped.out.chomp, *pages].each { |page| assert_includes names_in(File.read(page)), "Shop#serve" }
    assert_match(/one folder of continuous/, run_command(*RUBY, EXECUTABLE, "view", dir, "--serve").err)
  end

  private

  def app(authorize = proc { true })
    Rack::MockRequest.new(Rack::Lint.new(Profiler::Browser.new(directory: folder, authorize:)))
  end

  # What each lane says of the column that begins then.
  def column(time)
    data = JSON.parse(CGI.unescapeHTML(app.get("/").body[/data-columns="([^"]*)/, 1]))
    data["values"].map { |lane| lane.fetch(data["edges"].index("2026-03-01 #{time}Z")) }
  end

  def activity(seconds:)
    source = Profiler::Browser.const_get(:Folder).new(folder)
    windows = Profiler.const_get(:Windows).new(source.window_names)
    axis = Profiler::Browser.const_get(:TimeAxis).new(windows.covered, 10 * SECOND)
    Profiler::Browser.const_get(:Activity).new(windows, axis, source.totals, covered: windows.covered, seconds:)
  end

  def in_terminal(*words, browser: nil)
    env = NO_DESKTOP.merge("TMPDIR" => dir, "BROWSER" => browser)
    output, input, pid = PTY.spawn(env, *RUBY, EXECUTABLE, "view", folder, *words)
    Timeout.timeout(Chromium::DEADLINE) { yield output, pid }
  ensure
    [output, input].compact.each(&:close) # That hangs up on it, if it is still there.
  end

  def serving(*words, **options)
    in_terminal(*words, **options) do |output, pid|
      yield output.gets.strip
      Process.kill(:INT, pid)

      assert_predicate Process.wait2(pid).last, :success?
    end
  end

  def drag_strip(from, to)
    chromium.call("mouse.move", *point("#track", from, 0))
    chromium.call("mouse.down")
    chromium.call("mouse.move", *point("#track", to, 1), { steps: 2 })
    chromium.call("mouse.up")
    chromium.call("waitForSelector", "#span")
  end

  def follow(selector, expected)
    chromium.call("click", selector)
    chromium.call("waitForSelector", expected)
  end

  def framed(*selectors)
    inside = "document.getElementById('span').contentDocument"
    chromium.call("waitForFunction", "() => #{inside}.querySelector(#{SETTLED.to_json})")
    selectors.map { |selector| script("#{inside}.querySelector(#{selector.to_json}).textContent") }
  end
end
