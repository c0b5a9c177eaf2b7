# frozen_string_literal: true

# gems: puma:~>6.6 rack:~>3.1
require "profiler"
require "tmpdir"
require_relative "support/bench"
require_relative "../test/support/pprof"
require_relative "../test/support/puma_server"

CALLS = 100_000
THREADS = 8
ROUNDS = Bench.rounds(21)

# A fixed amount of work, unlike a loop on the CPU clock, which would absorb the profiler's cost. Each request's
# work is in a method named after its number, and it logs its own time, so that files can be checked against it.
RACKUP = <<~'RUBY'
  require "profiler"
  def spin(count) = count.times.sum { |n| n % 64 == 0 ? n.to_s.size : n * n % 7 }
  def now = Process.clock_gettime(Process::CLOCK_MONOTONIC, :nanosecond)
  def nest(depth, &) = depth.zero? ? yield : nest(depth - 1, &)
  64.times { |mark| Object.class_eval "def mark_#{mark}(count, wait) = spin(count).tap { sleep(wait) if wait > 0 }" }
  per_ms = 100_000 * 1e6 / Array.new(61) { now.then { |start| spin(100_000) && now - start } }.sort[30]

  serial = 0
  app = lambda do |env|
    start = now
    cpu, wait, events = env["QUERY_STRING"].split(",").map(&:to_f)
    mark = (serial += 1) % 64
    nest(80) do
      events.to_i.times { Profiler.event(:search, "products") { nil } }
      send("mark_#{mark}", (cpu * per_ms).to_i, wait / 1000)
    end
    [200, { "x-work" => "#{mark} #{now - start}" }, ["ok"]]
  end
  profiled = Profiler::Middleware.new(app, directory: "profiles", fraction: 1, max_files: 100_000)
  log = []
  at_exit { File.write("requests", log.join("\n")) }
  run(lambda do |env|
    next app.call(env) if env["PATH_INFO"] == "/plain"

    start = now
    profiled.call(env).tap { |_, headers| log << "#{headers["x-profile-id"]} #{headers["x-work"]} #{now - start}" }
  end)
RUBY

# A body that the middleware has to wrap.
class Stream
  def each = yield("ok")
  def close = nil
end

def per_call(app, env)
  Bench.cpu do
    CALLS.times do
      body = app.call(env)[2]
      body.each { |chunk| chunk }
      body.close if body.respond_to?(:close)
    end
  end / CALLS * 1e6
end

def unprofiled_cost(body, env)
  app = ->(_env) { [200, {}, body] }
  never = ->(request) { request["PATH_INFO"] == "/never" }
  wrapped = Profiler::Middleware.new(app, secret: "sesame", profile_if: never)
  variants = { bare: -> { per_call(app, env) }, wrapped: -> { per_call(wrapped, env) } }
  times = Bench.interleave(variants, measure: :result)
  times[:wrapped] - times[:bare]
end

# Requests a second from one client for each thread. The pause lets the writers finish before the next round.
def throughput(server, path, each)
  seconds = Bench.wall do
    Array.new(THREADS) do
      Thread.new { Net::HTTP.start("127.0.0.1", server.port, nil) { |http| each.times { http.get(path).value } } }
    end.each(&:join)
  end
  sleep 0.1
  THREADS * each / seconds
end

# For each request: how far its profile's wall time is from the clock, and how many samples are not its own. The
# clock is read inside and outside the middleware, as a thread can lose the GVL between the two.
def audit(dir)
  files = Dir.glob("#{dir}/profiles/*.pb.gz").to_h { |file| [file[/\h{16}(?=\.pb)/], file] }
  File.readlines("#{dir}/requests").map(&:split).map do |id, mark, inside, outside|
    files[id] && check(Pprof.read(files[id]), "Object#mark_#{mark}", inside.to_i..outside.to_i)
  end
end

def check(profile, method, clock)
  wall = profile.total(:wall)
  { error: (wall.fdiv(wall.clamp(clock)) - 1).abs * 100, inside: (wall.fdiv(clock.begin) - 1).abs * 100,
    foreign: profile.samples.count { |sample| (sample.names.grep(/#mark_\d+\z/) - [method]).any? } }
end

Bench.table("Middleware, on a request that it does not profile") do |table|
  rails = { "action_dispatch.request.path_parameters" => { controller: "users", action: "show" } }
  table.row "Array body, no router", unprofiled_cost(["ok"], {}), unit: "µs", at_most: 3
  table.row "streamed body, Rails route", unprofiled_cost(Stream.new, rails), unit: "µs", at_most: 3
  recording = Profiler::Recording.start(interval: 10_000)
  table.row "the same while all threads are recorded", unprofiled_cost(Stream.new, rails), unit: "µs", at_most: 3
  recording.stop
end

Bench.table("Middleware, profiling every request of a 20 ms endpoint on #{THREADS} Puma threads") do |table|
  Dir.mktmpdir do |dir|
    File.write(rackup = "#{dir}/config.ru", RACKUP)
    PumaServer.run(dir:, rackup:, threads: THREADS) do |server|
      { "1,19" => 30, "10,10" => 8, "20,0" => 4, "20,0,50" => 4 }.each do |work, each|
        variants = %i[plain profiled].to_h { |name| [name, -> { throughput(server, "/#{name}?#{work}", each) }] }
        rates = Bench.interleave(variants, rounds: ROUNDS, measure: :result)
        cpu, wait, events = work.split(",")
        table.row "throughput lost, #{cpu} ms CPU + #{wait} ms wait#{", #{events} events" if events}",
                  (rates[:plain] - rates[:profiled]) / rates[:plain] * 100, unit: "%", at_most: events ? 5 : 3
      end
    end
    requests = audit(dir)
    found = Bench::Series.of(requests.compact)
    table.row "requests with no file, of #{requests.size}", requests.count(nil), at_most: 0
    table.row "a profile's distance from the app's own clock, p99", found[:inside].quantile(0.99), unit: "%", at_most: 5
    table.row "from the clocks around the middleware, worst", found[:error].quantile(1), unit: "%", at_most: 5
    table.row "samples in another request's file", found[:foreign].values.sum, at_most: 0
  end
end
