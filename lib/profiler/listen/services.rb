# frozen_string_literal: true

require_relative "channel"
require_relative "dump_service"
require_relative "heap_service"
require_relative "top_service"

module Profiler
  # The class that serves each kind of request, with `new(channel, body).call` on a thread of its own.
  #
  # The listener has checked the user and read the request. Afterwards it sends what was raised as ERROR, and closes
  # the channel. When the process exits, `channel.wait` returns, and the service has a few seconds to finish.
  SERVICES = {
    Channel::DUMP => DumpService,
    Channel::HEAP => HeapService,
    Channel::TOP => TopService
  }.freeze
  private_constant :SERVICES
end
