# frozen_string_literal: true

require_relative "../runtime/clock"
require_relative "deletion"

module Profiler
  # A folder whose oldest files are deleted to keep it under a count. Only files whose names match `pattern` are
  # counted or deleted, and those names, or what `order` makes of them, must sort oldest first.
  #
  # The folder is listed only now and then, so what other processes write counts from the next listing on.
  class BoundedDirectory
    Entry = Struct.new(:name, :key)

    # Seconds that a listing is trusted for.
    LISTING_LIFE = 5

    # Creates a folder and its parents. FileUtils is a gem that the app may pin, so it is not loaded.
    def self.create(path)
      return if File.directory?(path)

      create(File.dirname(path))
      Dir.mkdir(path)
    rescue Errno::EEXIST
      raise Errno::ENOTDIR, path unless File.directory?(path)
    end

    attr_reader :path

    # A limit of nil is no limit. The newest file is always kept.
    def initialize(path, pattern:, order: :itself.to_proc, max_files: nil)
      @path = File.expand_path(path)
      @pattern = pattern
      @order = order
      @max_files = max_files
      @entries = []
      @added = []
      @listed_at = -Float::INFINITY
      @lock = Mutex.new
      @listing = Mutex.new
    end

    # Yields the path to write, then deletes what is over the limits, also if the write failed. Returns the path.
    def add(name)
      File.join(path, name).tap { |file| adding([name]) { yield file } }
    end

    # Writes several pprof files, at far less cost to other threads than one by one. Each is given as its name, its
    # Tables and its comments.
    def add_all(files) = adding(files.map(&:first)) { Disk.write(path, files) }

    # Those that are not there are passed over.
    def remove(names)
      @lock.synchronize { [@entries, @added].each { |entries| entries.reject! { |entry| names.include?(entry.name) } } }
      Deletion.call(path, names)
    end

    private

    def stale? = Clock.now - @listed_at > LISTING_LIFE || @added.size * 10 >= (@max_files || 0)

    def adding(names)
      BoundedDirectory.create(path)
      begin
        yield
        entries = names.map { |name| entry(name) }
        @lock.synchronize { entries.each { |entry| insert(entry) } }
      ensure
        prune(relist: entries.nil?) # After a failure, only a listing tells which files were written.
      end
    end

    def prune(relist:)
      list if relist || stale?
      Deletion.call(path, @lock.synchronize { excess }.map(&:name))
    end

    def insert(entry)
      index = @entries.bsearch_index { |other| other.key >= entry.key } || @entries.size
      @entries.insert(index, entry) unless @entries[index]&.name == entry.name
      @added << entry
    end

    def list
      return unless @listing.try_lock

      begin
        known = @lock.synchronize do
          @added = []
          @entries.to_h { |entry| [entry.name, entry] }
        end
        names = Disk.list(path).select(&:valid_encoding?)
        found = names.grep(@pattern).map { |name| known[name] || entry(name) }
        @lock.synchronize { @entries = (found + @added).uniq(&:name).sort_by(&:key) }
        @listed_at = Clock.now
        Deletion.call(path, Deletion.abandoned(path, names, @pattern))
      ensure
        @listing.unlock
      end
    end

    def entry(name) = Entry.new(name, @order.call(name))
    def excess = @entries.shift([@entries.size - [@max_files || @entries.size, 1].max, 0].max)
  end
  private_constant :BoundedDirectory
end
