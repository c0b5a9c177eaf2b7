# frozen_string_literal: true

# An app that asks for everything, on an install that cannot record. It must run to its end.
require "profiler"

abort "this install can record" if Profiler.supported?
abort "continuous profiling started" if Profiler::Continuous.start(application_name: "shop", directory: "tmp/archive")
Profiler.listen

response = [200, {}, ["ok"]]
app = Profiler::Middleware.new(->(_env) { Profiler.with_labels(step: "one") { response } }, fraction: 1)
abort "the response changed" unless app.call("REQUEST_METHOD" => "GET", "PATH_INFO" => "/") == response

job = Profiler::SidekiqMiddleware.new(fraction: 1).call(nil, { "class" => "Invoice" }, "default") { :done }
abort "the job did not run" unless job == :done

require "profiler/cli"
abort "doctor found nothing wrong" unless Profiler.const_get(:CLI).run(["doctor"]) == 1
