# frozen_string_literal: true

require_relative "../files/profile_id"
require_relative "../files/profile_name"
require_relative "../files/window_name"
require_relative "../runtime/clock"
require_relative "cache"

module Profiler
  class Browser
    # The folder of the middleware or of continuous mode. Only plain files with their names are read, and no error
    # shows the server's path.
    class Folder
      # A file is written in the background, perhaps by another process, a moment after its response ends. These are
      # the seconds to wait for one that is known to be on its way, and for one that only may be.
      LONG_WAIT = 5
      SHORT_WAIT = 1
      POLL = 0.025
      # Seconds after which a profile that was to be kept is no longer expected.
      RECENT = 30

      # Files of which something is remembered.
      MOST_REQUESTS = 5000
      MOST_WINDOWS = 20_000

      # A Cache of each continuous file's WindowTotals.
      attr_reader :totals

      def initialize(path)
        @path = File.expand_path(path)
        @queries = Cache.new(MOST_REQUESTS) { |name| count_queries(name) }
        @totals = Cache.new(MOST_WINDOWS) { |name| load(name)&.then { |profile| WindowTotals.of(profile) } }
        freeze
      end

      def exist? = File.directory?(@path)

      # Newest first.
      def names = ProfileName.list(@path).select { |name| plain?(File.join(@path, name.to_s)) }

      # Those of continuous files, in any order.
      def window_names = entries.select(&:valid_encoding?).grep(WindowName::PATTERN)

      def requests? = entries.any? { |name| ProfileName::PATTERN.match?(name.b) }

      # The name that ends in this id, once it is there. Nil if it does not come.
      def await(id)
        deadline = Clock.now + patience(id)
        until (name = ProfileName.find(@path, id.to_s)) || Clock.now >= deadline
          sleep POLL
        end
        name
      end

      def why_missing(id)
        return "No profile has this id." unless id.genuine?

        unless id.kept?
          return "This request was faster than slower_than, so its profile was discarded, unless its body went on " \
                 "streaming past that time. A request with the secret in its X-Profile header is always kept."
        end
        return "This profile is not written yet, or is in another machine's folder. Try again." if pending?(id)

        "This profile is not in the folder. Unless its response is still being sent, it was deleted to make room " \
          "for newer ones (max_files), or written on another machine, or the app's log says why it was lost."
      end

      # Nil if the file has been deleted since it was listed, or replaced by a link or a pipe.
      def read(name)
        File.open(File.join(@path, name.to_s), File::RDONLY | File::NOFOLLOW | File::NONBLOCK) do |file|
          yield file.binmode if file.stat.file?
        end
      rescue Errno::ENOENT, Errno::ELOOP
        nil
      end

      def load(name) = read(name) { |file| Profiler.load(file) }

      def queries(name) = @queries[name]

      # A file is named without its folder.
      def reason(error) = UTF8.scrub(error.message.b.gsub("#{@path}/".b, "").gsub(@path.b, "the folder"))

      private

      def count_queries(name) = load(name)&.then { |profile| profile.stats.values_at(:queries).grep(Integer).first }

      # Dir.children can wait for the GVL at each entry. An install with no extension could read none of the files.
      def entries = exist? && !Extension.refusal ? Disk.list(@path) : []

      def plain?(path) = !File.symlink?(path) && File.file?(path)

      def patience(id)
        return 0 unless id.genuine?

        pending?(id) ? LONG_WAIT : SHORT_WAIT
      end

      # Profiles are deleted in the order that they ended. So if one that ended earlier is here, this one never was.
      def pending?(id)
        return false unless id.kept? && id.age < RECENT

        oldest = ProfileName.list(@path).map(&:finish).min
        oldest.nil? || Time.now - oldest > id.age - 1
      end
    end
    private_constant :Folder
  end
end
