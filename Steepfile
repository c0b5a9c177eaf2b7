# frozen_string_literal: true

target :lib do
  signature "sig"
  check "lib"
  library "optparse"
  library "socket"
  library "net-http", "openssl", "uri"
  library "digest", "erb", "json", "shellwords", "stringio", "tmpdir", "zlib"
end
