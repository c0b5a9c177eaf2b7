# frozen_string_literal: true

require "json"
require "openssl"
require "socket"
require "uri"
require_relative "pyroscope_rules"

# A Pyroscope on a loopback port. Whatever the real one would refuse, cut or silently drop is noted in `faults`.
#
# The block may stand in for the server: it gets each Request, and returns nil to have it stored, a status,
# [status, body, headers], :reset, or :hang.
class FakePyroscope
  Request = Struct.new(:verb, :target, :headers, :body, :connection)

  attr_reader :port, :requests, :uploads, :faults
  attr_accessor :script

  # `tls` is a certificate and its key. Until `listen` is called, connections to the port are refused.
  def initialize(prefix: "", tls: nil, listen: true, &script)
    @prefix = prefix
    @script = script
    @context = tls && OpenSSL::SSL::SSLContext.new.tap { |context| context.add_certificate(*tls) }
    @requests = []
    @uploads = []
    @faults = []
    @threads = []
    @stamps = {}
    @socket = Addrinfo.tcp("127.0.0.1", 0).bind
    @port = @socket.local_address.ip_port
    self.listen if listen
  end

  def address = "#{@context ? "https" : "http"}://127.0.0.1:#{port}#{@prefix}"

  def listen
    @socket.listen(128)
    @acceptor = Thread.new do
      0.step { |number| @threads << Thread.new(@socket.accept.first) { |socket| serve(socket, number) } }
    end
  end

  def close
    @acceptor&.kill&.join
    @threads.each(&:kill).each(&:join)
    @socket.close
  end

  # The sum of a sample type over everything stored, with the filters of Pprof#total.
  def total(type, **filters, &block)
    pprofs = uploads.map(&:pprof).select { |pprof| pprof.types.key?(type.to_s) }
    pprofs.sum { |pprof| pprof.total(type, **filters, &block) }
  end

  def samples = uploads.flat_map { |upload| upload.pprof.samples }
  def profile_types = uploads.flat_map(&:profile_types).uniq.sort

  private

  def serve(socket, connection)
    io = @context ? OpenSSL::SSL::SSLSocket.new(socket, @context).accept : socket
    while (request = read_request(io, connection))
      requests << request
      answer = script&.call(request) || store(request)
      sleep if answer == :hang
      break socket.setsockopt(Socket::Option.linger(true, 0)) if answer == :reset

      respond(io, *answer)
    end
  rescue IOError, SystemCallError, OpenSSL::SSL::SSLError
    nil # The client left.
  ensure
    socket.close
  end

  def read_request(io, connection)
    head = io.gets("\r\n\r\n") or return
    first, *lines = head.split("\r\n")
    headers = lines.to_h { |line| line.split(": ", 2).then { |name, value| [name.downcase, value] } }
    length = headers["content-length"].to_i
    body = io.read(length).to_s
    Request.new(*first.split.first(2), headers, body, connection) if body.bytesize == length
  end

  def respond(io, status, body = "", headers = {})
    lines = { "Content-Length" => body.bytesize, **headers }.map { |name, value| "#{name}: #{value}\r\n" }
    io.write("HTTP/1.1 #{status} Answer\r\n#{lines.join}\r\n".b + body.b)
  end

  # The real one keeps the first profile of a series and a millisecond, and answers 200 to the others too.
  def keep(arrived)
    arrived.each do |upload|
      upload.series.product([upload.pprof.time_nanos / 1_000_000]) do |stamp|
        PyroscopeRules.check((@stamps[stamp] ||= upload).equal?(upload), "a series has a profile of that time already")
      end
    end
    uploads.concat(arrived)
  end

  def store(request)
    uri = URI(request.target)
    PyroscopeRules.check(request.verb == "POST", "only POST is served")
    case uri.path
    when "#{@prefix}/push.v1.PusherService/Push" then keep(PyroscopeRules.push(request.headers, request.body))
    when "#{@prefix}/ingest" then keep([PyroscopeRules.ingest(URI.decode_www_form(uri.query).to_h, request.body)])
    else PyroscopeRules.check(false, "nothing is served at #{uri.path}")
    end
    200
  rescue StandardError => e
    faults << e.message
    [400, JSON.generate(code: "invalid_argument", message: e.message)]
  end
end
