# frozen_string_literal: true

# gems: activerecord:~>8.1 sqlite3:~>2.1 vernier:~>1.12
#
# What an event costs on top of its notification, and a request of fast queries, beside vernier's hooks.
require_relative "support/tools"
require "active_record"
require "tmpdir"
require "vernier"

CALLS = 20_000
QUERIES = 200
TURNS = { rounds: Bench.rounds(41), measure: :result }.freeze

# A file, since Active Record connects anew in each fork.
FOLDER = Dir.mktmpdir("profiler-bench")
ActiveRecord::Base.establish_connection(adapter: "sqlite3", database: "#{FOLDER}/posts.db")
ActiveRecord::Base.lease_connection.create_table(:posts) { |table| table.string :title }
class Post < ActiveRecord::Base; end
Post.create!(title: "a")

PAYLOAD = { sql: Post.where(id: 1).limit(1).to_sql, name: "Post Load", connection: Post.lease_connection }.freeze
ActiveRecord::Base.connection_pool.disconnect!

def at_depth(depth, &) = depth.zero? ? yield : at_depth(depth - 1, &)
def notify = CALLS.times { ActiveSupport::Notifications.instrument("sql.active_record", PAYLOAD.dup) { nil } }
def requests = 10.times { QUERIES.times { Post.find_by(id: 1) } }

# Each variant's CPU seconds for the work, without those of starting and stopping.
def compare(&work)
  timed = -> { at_depth(150) { Bench.cpu(&work) } }
  ours = ->(events) { Profiler::Recording.start(events:).then { |recording| timed.call.tap { recording.discard } } }
  theirs = lambda do |hooks|
    collector = Vernier::Collector.new(:wall, interval: 1000, hooks:).tap(&:start)
    timed.call.tap { collector.stop }
  end
  Bench.interleave({ ours_without: -> { ours.call(false) }, ours: -> { ours.call(true) },
                     vernier_without: -> { theirs.call([]) }, vernier: -> { theirs.call([:rails]) } }, **TURNS)
end

# Rails skips a notification that nobody listens to, so one listener stands for the notification itself.
def event_cost
  listener = Class.new do
    def start(*) = nil
    def finish(*) = nil
  end
  ActiveSupport::Notifications.subscribe("sql.active_record", listener.new)
  compare { notify }
end

# Before any recording has wanted events, and after. Nothing detaches them, so two processes take turns.
def idle_cost
  servers = { before: false, after: true }.transform_values do |attached|
    IO.popen("-", "r+").tap do |parent|
      next if parent

      Profiler::Recording.start(events: attached).discard
      $stdout.sync = true
      puts(Bench.cpu { requests }) while $stdin.gets
      exit!
    end
  end
  runs = Bench.interleave(servers.transform_values { |io| -> { Float(io.tap(&:puts).gets) } }, **TURNS)
  runs[:after] / runs[:before]
end

def growth
  Profiler.start(events: true)
  sizes = Array.new(50) { notify.then { Bench.rss } }
  (sizes.last(10).max - sizes[10, 10].max).fdiv(1 << 20)
end

Bench.table("Events") do |table|
  events = Bench.forked { event_cost }
  queries = Bench.forked { compare { requests } }
  { ours: ["profiler", 5, 1.03], vernier: ["vernier"] }.each do |key, (name, most_each, most_ratio)|
    without = :"#{key}_without"
    each = (events[key] - events[without]) * (1e6 / CALLS)
    ratio = queries[key] / queries[without]
    table.row "#{name}: one event at depth 150", each, unit: "µs", at_most: most_each
    table.row "#{name}: #{QUERIES} fast queries, with events over without", ratio, unit: "x", at_most: most_ratio
  end
  idle = Bench.forked { idle_cost }
  table.row "#{QUERIES} fast queries, attached with nothing recording", idle, unit: "x", at_most: 1.01
  table.row "RSS growth from the 400,000th event to the millionth", Bench.forked { growth }, unit: "MiB", at_most: 2
ensure
  FileUtils.remove_entry(FOLDER)
end
