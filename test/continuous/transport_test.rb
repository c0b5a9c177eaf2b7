# frozen_string_literal: true

require_relative "continuous_case"

class TransportTest < ContinuousCase
  parallelize_me!

  SCRIPT = "spin(0.05); Continuous.stop; report"

  def test_a_path_prefix_and_headers_are_kept_and_one_connection_serves
    server(prefix: "/team/a")
    run_script(<<~RUBY, env: { "ADDRESS" => "#{server.address}/" })
      start(tenant_id: "team-a", http_headers: { "X-Key": "k", "content-type" => "text/plain" })
      wait_for :sent, 3
    RUBY
    seen = server.requests.map { |request| [*request.headers.values_at("x-scope-orgid", "x-key"), request.connection] }

    assert_equal [["team-a", "k", 0]], seen.uniq
  end

  def test_https_with_a_trusted_certificate
    server(tls: certificate("127.0.0.1"))
    run_script("start(ca_file: 'ca.pem'); #{SCRIPT}")

    assert_operator reported[:sent], :>, 0

    run_script("start; #{SCRIPT}", env: { "SSL_CERT_FILE" => "#{dir}/ca.pem" })

    assert_operator reported[:sent], :>, 0
  end

  def test_https_refuses_an_unknown_certificate
    server(tls: certificate("127.0.0.1"))

    assert_includes run_script("start; #{SCRIPT}").err, "certificate verify failed"
    assert_empty server.requests
  end

  def test_https_refuses_a_certificate_for_another_host
    server(tls: certificate("127.0.0.2"))

    assert_match(/hostname|certificate/, run_script("start(ca_file: 'ca.pem'); #{SCRIPT}").err)
    assert_empty server.requests
  end

  # Ruby never uses a proxy for 127.0.0.1. The address 0.0.0.0 is not exempt, and reaches the same fake.
  def test_http_goes_through_the_proxy_unless_no_proxy_says_otherwise
    target = "http://0.0.0.0:#{server.port}"
    env = { "ADDRESS" => target, "http_proxy" => server.address.sub("//", "//me:p%40ss@"), "no_proxy" => "",
            "NO_PROXY" => "" }
    run_script("start; #{SCRIPT}", env:)

    assert_equal "#{target}/push.v1.PusherService/Push", server.requests.last.target
    assert_equal "Basic #{["me:p@ss"].pack("m0")}", server.requests.last.headers["proxy-authorization"]

    run_script("start; #{SCRIPT}", env: env.merge("no_proxy" => "0.0.0.0"))

    assert_equal "/push.v1.PusherService/Push", server.requests.last.target
  end

  def test_proxy_variables_as_people_write_them
    connection = Profiler::Continuous.const_get(:Connection)
    cases = { { "https_proxy" => "proxy.test:3128" } => "http://proxy.test:3128",
              { "HTTPS_PROXY" => " me:pw@proxy.test:3128\n" } => "http://me:pw@proxy.test:3128",
              { "https_proxy" => "" } => nil, { "http_proxy" => "proxy.test:1" } => nil,
              { "https_proxy" => "proxy.test:1", "no_proxy" => "*" } => nil,
              { "https_proxy" => "proxy.test:1", "NO_PROXY" => "other.test, *" } => nil,
              { "https_proxy" => "proxy.test:1", "no_proxy" => "*.shop.test" } => nil,
              { "https_proxy" => "proxy.test:1", "no_proxy" => "*.other.test" } => "http://proxy.test:1" }
    run_script(<<~RUBY, env: connection::PROXY_VARIABLES.to_h { |name| [name, nil] })
      require "uri"
      require "socket"
      def IPSocket.getaddress(_host) = raise(SocketError) # No name is looked up, and nothing connects.
      connection = Continuous.const_get(:Connection).new(nil, nil)
      report(#{cases.keys}.map do |env|
        ENV.update(env)
        connection.send(:proxy_for, URI("https://profiles.shop.test")).then { _1&.to_s }.tap { ENV.reject! { |name, _| env.key?(name) } }
      end)
    RUBY

    assert_equal cases, cases.keys.zip(reported).to_h
  end

  def test_https_asks_the_https_proxy_for_a_tunnel
    server { 407 }
    env = { "ADDRESS" => "https://0.0.0.0:#{server.port}", "https_proxy" => "me:secret@127.0.0.1:#{server.port}",
            "http_proxy" => nil, "no_proxy" => "", "NO_PROXY" => "" }
    result = run_script("start; #{SCRIPT}", env:)

    assert_equal [["CONNECT", "0.0.0.0:#{server.port}"]], server.requests.map { |request| request.to_a.first(2) }.uniq
    assert_includes result.err, "407"
    refute_includes result.err, "secret"
  end

  private

  # A self-signed certificate and its key. The certificate is also written to ca.pem.
  def certificate(address)
    key = OpenSSL::PKey::EC.generate("prime256v1")
    certificate = OpenSSL::X509::Certificate.new
    certificate.version = 2
    certificate.subject = certificate.issuer = OpenSSL::X509::Name.parse("/CN=fake")
    certificate.not_before = Time.now - 60
    certificate.not_after = Time.now + 3600
    certificate.public_key = key
    certificate.add_extension(OpenSSL::X509::ExtensionFactory.new.create_extension("subjectAltName", "IP:#{address}"))
    File.write("#{dir}/ca.pem", certificate.sign(key, "SHA256").to_pem)
    [certificate, key]
  end
end
