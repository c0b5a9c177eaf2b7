# frozen_string_literal: true

# Builds a Profile whose every number is known.
class Fixture
  MS = 1_000_000
  TIMES = { "cpu" => "nanoseconds", "wall" => "nanoseconds" }.freeze
  GEMS = "/srv/vendor/bundle/ruby/3.1.0/gems"

  class << self
    def build(types = TIMES, stats: {}, milliseconds: 0)
      tables = Profiler.const_get(:Tables).create
      types.each { |name, unit| tables.add_column(name, unit) }
      tables.set_times(0, milliseconds * MS)
      yield new(tables)
      Profiler::Profile.new(tables, stats)
    end

    # Stacks as "a;b;c" => count.
    def counts(stacks)
      build({ "samples" => "count" }) do |make|
        stacks.each { |names, count| make.row(names.split(";").map { |name| make.app(name) }, [count]) }
      end
    end

    # One second of wall time. "web" has 800 ms of it, in this order, and "jobs" the rest.
    def shop
      build(milliseconds: 800) do |make|
        web = { thread_id: "1", thread_name: "web" }
        index = [make.gem("puma", "Puma#serve"), make.app("Products#index")]
        total = make.app("Cart#total")
        make.time([*index, total], 0, 300, **web, endpoint: "products#index")
        make.time([*index, total, make.mark("Cart#total [yjit]")], 300, 100, **web, endpoint: "products#index")
        query = [*index, make.gem("pg", "PG#exec")]
        make.time([*query, make.c("IO#wait")], 400, 250, "blocked", **web, endpoint: "orders#show")
        make.time([*query, make.c("Array#map")], 650, 90, **web, endpoint: "orders#show")
        make.time([make.ours("(garbage collection)"), make.ours("(marking)")], 740, 60, "gc", **web)
        jobs = { thread_id: "2", thread_name: "jobs" }
        make.time([make.app("Invoice#perform"), make.ours("(waiting for GVL)")], 0, 80, "gvl_wait", **jobs)
        make.time([make.app("Invoice#perform"), total], 80, 120, **jobs)
      end
    end
  end

  def initialize(tables)
    @tables = tables
  end

  def frame(name, file, line: 0, start_line: 0, library: nil, inlined: false)
    mapping = library ? @tables.add_mapping(library, "", 0, 4096, 0) : 0
    @tables.add_frame(@tables.add_function(name, file, start_line), line, mapping, inlined, 0)
  end

  def app(name) = frame(name, "/srv/app/shop.rb")
  def gem(gem, name) = frame(name, "#{GEMS}/#{gem}-1.0.0/lib/#{gem}.rb")
  def c(name) = frame(name, "<cfunc>")
  def ours(name) = frame(name, "")
  def mark(name) = frame(name, "/srv/app/shop.rb", inlined: true)
  def native(library, name) = frame(name, "", library:)

  def row(frames, values, labels = {})
    set = @tables.add_label_set(labels.map { |key, value| [key.to_s, value] })
    @tables.add_row(@tables.add_stack(0, frames), set, values)
  end

  # Of one sample type, from so many samples of one size.
  def estimate(frames, samples, size, labels = {})
    @tables.add_variance(row(frames, [samples * size], labels), 0, samples * (size**2.0))
  end

  # A row and its stretch of the timeline, in milliseconds.
  def time(frames, start, length, state = "running", **labels)
    cpu = %w[running gc].include?(state) ? length : 0
    @tables.add_event(row(frames, [cpu * MS, length * MS], { state:, **labels }), start * 1000, length * 1000)
  end
end
