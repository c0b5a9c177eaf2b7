# frozen_string_literal: true

# Builds profiles with known numbers, for the tests of everything that reads one.
module Profiles
  MS = 1_000_000
  TIME = [%w[samples count], %w[cpu nanoseconds], %w[wall nanoseconds]].freeze
  TABLES = Profiler.const_get(:Tables)

  # Adds samples to Tables. A frame is "name", "name@file", "name@file:line" or "name@file:line@library".
  class Builder
    attr_reader :tables

    def initialize(types, default, time)
      @tables = TABLES.create
      types.each { |name, unit| tables.add_column(name, unit) }
      tables.default_type = default
      tables.set_period(default, types.to_h.fetch(default), MS).set_times(time, 1000 * MS)
    end

    # `events` are starts and lengths in microseconds.
    def add(stack, values, events: [], **labels)
      entries = labels.compact.map { |key, value| [key.to_s, *value] }
      row = tables.add_row(tables.add_stack(0, stack.map { frame(_1) }), tables.add_label_set(entries), values)
      events.each { |start, length| tables.add_event(row, start, length) }
    end

    # One sample of so many milliseconds, on the main thread unless the labels say otherwise.
    def time(stack, milliseconds, state: "running", thread_name: "main", **labels)
      wall = (milliseconds * MS).round
      add(stack, [1, %w[running gc].include?(state) ? wall : 0, wall],
          state:, thread_name:, thread_id: thread_name.sum.to_s, **labels)
    end

    private

    def frame(text)
      name, place, library = text.split("@")
      file, line = (place || (name.start_with?("(") ? "" : "/app/main.rb:1")).split(/:(?=\d+\z)/)
      mapping = library ? tables.add_mapping(library, "b1d", 0x1000, 0x9000, 0) : 0
      tables.add_frame(tables.add_function(name, file.to_s, line ? 1 : 0), line.to_i, mapping, name.end_with?("jit]"),
                       library ? 0x1000 + name.sum : 0)
    end
  end

  module_function

  def build_profile(types: TIME, default: types.last.first, time: 1_700_000_000 * (10**9), **stats)
    builder = Builder.new(types, default, time)
    yield builder if block_given?
    Profiler::Profile.new(builder.tables, stats)
  end

  # 820 ms = 210 CPU + 430 blocked + 140 GVL wait + 40 GC.
  def shop_profile(**stats)
    rack = "Rack::Head#call@/srv/vendor/ruby/3.4.0/gems/rack-3.1.8/lib/rack/head.rb:15"
    total = ["<main>", rack, "Cart#total@/app/cart.rb:4"]
    build_profile(samples: 6, **stats) do |rows|
      rows.time(total, 60, endpoint: "carts#show")
      rows.time([*total, "Cart#total [yjit]@/app/cart.rb"], 105, endpoint: "carts#show")
      rows.time([*total, "Array#each@<cfunc>", "Cart#total@/app/cart.rb:6", "Cart#<=>@/app/cart.rb:9"], 45)
      rows.time(["<main>", rack, "User.find@/app/user.rb:3", "IO#read@<cfunc>"], 430, state: "blocked",
                                                                                      endpoint: "users#show")
      rows.time(["Mailer#run", "(waiting for GVL)"], 140, state: "gvl_wait", thread_name: "mailer", gvl_holder: "main",
                                                          gvl_holder_endpoint: "carts#show")
      rows.time(["(garbage collection)", "(marking)"], 40, state: "gc")
    end
  end

  # What a profile holds, by way of the tests' own reader, in a form that compares.
  def contents(profile)
    pprof = profile.is_a?(Pprof) ? profile : Pprof.new(profile.to_pprof)
    pprof.samples.to_h { |sample| [[sample.frames, sample.labels], sample.amounts] }
  end
end
