# frozen_string_literal: true

require_relative "../../listen/family"
require_relative "feed"

module Profiler
  module CLI
    class Top < Command
      # Follows a process and its listening descendants as they come and go, and keeps what they sent.
      class Watch
        # Seconds past the delay: after the first an update goes on without a process, and after the second it says so.
        GRACE = 1
        STALL = 3
        MOST_UNMERGED = 32

        # Raises Error unless some process of the family listens. Their recordings end with the block.
        def self.open(pid, delay, options)
          Family.open(pid) do |family|
            watch = new(pid, delay, Channel.recording_request(delay, options), family.channels)
            yield watch
          ensure
            watch&.close
          end
        end

        # `recent` is pid => its latest Profile, and `troubles` are lines about the processes that have none.
        attr_reader :pid, :updates, :recent, :troubles, :time

        def initialize(pid, delay, request, channels)
          @pid = pid
          @delay = delay
          @request = request
          @feeds = channels.to_h { |channel| [channel.peer_pid.to_i, Feed.new(channel, request)] }
          @seen = []
          @recent = {}
          @troubles = []
          @updates = 0
          @updated_at = Clock.now
          @time = Time.now
        end

        def ended? = @members&.empty? || false
        def seen? = @seen.any?

        # All that the updates showed, as one Profile.
        def seen = (@seen = [@seen.fetch(0).merge(*@seen.drop(1))]).fetch(0)

        # Takes in what has come, if an update is due, and says whether there is one to show. Without `keep`, that is
        # thrown away. Raises Error if every process refuses from the start.
        def update(keep: true) # rubocop:disable Naming/PredicateMethod
          return false unless due?

          @updated_at = Clock.now
          @members = ProcessTree.family(pid) - [Process.pid]
          profiles = @feeds.values.flat_map(&:take)
          troubles = renew_feeds(profiles.empty? && @updates.zero?) + stalls
          return false if !keep || ended? || starting?(profiles, troubles)

          show(profiles, troubles)
          true
        end

        def close = @feeds.each_value(&:close)

        private

        def stalled?(feed) = feed.silence > @delay + STALL

        def due?
          return true if Clock.now - @updated_at > @delay + GRACE

          awaited = @feeds.values.reject { |feed| stalled?(feed) || feed.failure }
          awaited.empty? ? @members.nil? : awaited.all?(&:fresh?)
        end

        def renew_feeds(first)
          troubles = drop_failed
          refused = first && @feeds.empty?
          troubles += connect_others
          refused && troubles.any? ? raise(Error, troubles.join("; ")) : troubles
        end

        # A process that has ended is no trouble. One that is still there is tried again.
        def drop_failed
          @feeds.select { |_pid, feed| feed.failure }.filter_map do |member, feed|
            @feeds.delete(member)&.close
            "no profile from process #{member}: #{feed.failure}" if @members&.include?(member)
          end
        end

        def connect_others
          (@members.to_a - @feeds.keys).filter_map do |member|
            Channel.to(member)&.then { |channel| @feeds[member] = Feed.new(channel, @request) }
            nil
          rescue Error => e
            "no profile from process #{member}: #{e.message}"
          end
        end

        def stalls
          @feeds.select { |_pid, feed| stalled?(feed) }.map do |member, feed|
            "process #{member} has not answered for #{feed.silence.round} s: `profiler stacks #{member}` shows why"
          end
        end

        # A slow start is not worth an update that is empty.
        def starting?(profiles, troubles) = @updates.zero? && profiles.empty? && troubles.empty? && @feeds.any?

        def show(profiles, troubles)
          @seen.concat(profiles)
          seen if @seen.size > MOST_UNMERGED
          @recent = @feeds.reject { |_pid, feed| stalled?(feed) }.transform_values(&:latest).compact
          @troubles = troubles
          @time = Time.now
          @updates += 1
        end
      end
    end
  end
end
