# frozen_string_literal: true

require_relative "profiler/name_check"
require_relative "profiler/version"
require_relative "profiler/errors"
require_relative "profiler/options"
require "profiler/profiler"
require_relative "profiler/profile"

# A sampling profiler that writes pprof.
module Profiler
  private_constant :Tables

  autoload :Browser, File.expand_path("profiler/browser", __dir__)
  autoload :Continuous, File.expand_path("profiler/continuous", __dir__)
  autoload :Middleware, File.expand_path("profiler/middleware", __dir__)
end

require_relative "profiler/integrations"
