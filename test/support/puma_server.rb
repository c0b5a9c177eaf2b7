# frozen_string_literal: true

require "net/http"
require "rbconfig"

# A real Puma in a process group of its own, on a free loopback port.
#
#   PumaServer.run(dir: dir, env: { "SHOP_CONFIG" => "config.profiler.fraction = 1" }) do |server|
#     server.get("/products")
#   end
class PumaServer
  SHOP = File.expand_path("shop/config.ru", __dir__)
  LIB = File.expand_path("../../lib", __dir__)
  DEADLINE = 60

  # Yields the server, then stops it gracefully, so that its at_exit blocks have run. Returns the block's value.
  def self.run(**options)
    server = new(**options)
    server.wait_until_ready
    yield(server).tap { server.stop }
  ensure
    server&.kill
  end

  attr_reader :pid, :port

  # It runs in `dir` and logs to puma.log there. `ruby` is the command that starts the interpreter. A puma.rb in `dir`
  # adds to its configuration.
  def initialize(dir:, rackup: SHOP, threads: 4, workers: 0, preload: true, env: {}, ruby: [RbConfig.ruby, "-I#{LIB}"])
    @log = File.join(dir, "puma.log")
    @workers = workers
    config = File.join(dir, "puma_config.rb")
    File.write(config, "preload_app! #{preload}\nraise_exception_on_sigterm false\n" +
                       Dir.glob("puma.rb", base: dir).sum("") { |name| File.read(File.join(dir, name)) })
    flags = %W[-C #{config} -e production -b tcp://127.0.0.1:0 -t #{threads}:#{threads} -w #{workers}]
    @pid = Process.spawn(env, *ruby, Gem.bin_path("puma", "puma"), *flags, rackup,
                         chdir: dir, in: File::NULL, %i[out err] => [@log, "w"], pgroup: true)
    @waiter = Process.detach(@pid)
  end

  def log = File.read(@log, encoding: "UTF-8").scrub
  def url(path = "/") = "http://127.0.0.1:#{port}#{path}"
  def worker_pids = log.scan(/Worker \d+ \(PID: (\d+)\) booted/).flatten.map(&:to_i)

  def get(path, headers = {})
    Net::HTTP.start("127.0.0.1", port, nil, read_timeout: DEADLINE, max_retries: 0) { |http| http.get(path, headers) }
  end

  def wait_until_ready
    (DEADLINE * 50).times do
      @port = log[%r{Listening on http://127\.0\.0\.1:(\d+)}, 1]&.to_i
      return if port && log.include?("Use Ctrl-C to stop") && worker_pids.size >= @workers
      break if @waiter.join(0.02)
    end
    raise "Puma did not start:\n#{log}"
  end

  # Returns its Process::Status.
  def stop
    Process.kill(:TERM, pid) if @waiter.alive?
    raise "Puma did not stop:\n#{log}" unless @waiter.join(DEADLINE)

    @waiter.value
  end

  def kill
    Process.kill(:KILL, -pid)
    @waiter.join
  rescue Errno::ESRCH
    nil
  end
end
