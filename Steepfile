# frozen_string_literal: true

target :lib do
  signature "sig"
  check "lib"
  library "net-http", "openssl", "uri"
end
