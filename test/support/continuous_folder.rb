# frozen_string_literal: true

require "fileutils"
require_relative "profiles"

# Writes the files of continuous mode, with known times and numbers.
module ContinuousFolder
  include Profiles

  SECOND = 1_000_000_000
  START = Time.utc(2026, 3, 1, 14)

  def folder = File.join(dir, "continuous").tap { |path| FileUtils.mkdir_p(path) }
  def nanos(seconds) = (START.to_i * SECOND) + (seconds * SECOND).round

  # A profile that began so many seconds after 14:00 UTC.
  def recorded(from, seconds, **options)
    build_profile(time: nanos(from), **options) do |rows|
      rows.tables.set_times(nanos(from), (seconds * SECOND).round)
      yield rows
    end
  end

  def window_path(ended, pid)
    File.join(folder, "continuous-#{(START + ended).strftime("%Y%m%dT%H%M%S.%6NZ")}-#{pid}.pb.gz")
  end

  # By default a tenth of it is CPU time in Shop#serve.
  def window(from, seconds = 10, pid: 7, **stats)
    profile = recorded(from, seconds, pid:, **stats) do |rows|
      rows.time(["Shop#serve"], seconds * 100)
      yield rows if block_given?
    end
    profile.export(window_path(from + seconds, pid))
  end

  # 14:00 to 14:06. At 14:03 each window also has 5 s of Report#build, 2 s of waiting for the GVL and 1 s of GC.
  def incident(pid: 7, offset: 0)
    Array.new(36) do |at|
      window((at * 10) + offset, pid:, rss_end: (at < 18 ? 100 : 300) << 20) do |rows|
        next unless at / 6 == 3

        rows.time(["Report#build"], 5000, endpoint: "reports#show")
        rows.time(["Shop#serve", "(waiting for GVL)"], 2000, state: "gvl_wait", thread_name: "other")
        rows.time(["(garbage collection)"], 1000, state: "gc")
      end
    end
  end

  def in_zone(zone)
    before = ENV.fetch("TZ", nil)
    ENV["TZ"] = zone
    yield
  ensure
    ENV["TZ"] = before
  end
end
