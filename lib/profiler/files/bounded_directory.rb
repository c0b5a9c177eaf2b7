# frozen_string_literal: true

require_relative "../runtime/clock"

module Profiler
  # A folder whose oldest files are deleted to keep it under a count, a size and an age. Only files whose
  # names match `pattern` are counted or deleted, and those names, or what `order` makes of them, must sort
  # oldest first.
  #
  # The folder is listed only now and then, so what other processes write counts from the next listing on.
  class BoundedDirectory
    Entry = Struct.new(:name, :key, :bytes, :time)

    # Seconds that a listing is trusted for.
    LISTING_LIFE = 5

    # What Destination and Disk call a file until it is whole. One that nothing has written to for ABANDONED_AFTER
    # seconds is from a process that was killed.
    PARTIAL = /\A\.(?:profiler-\h{16}|(?<name>.+))\.tmp\z/
    ABANDONED_AFTER = 60

    # Creates a folder and its parents. FileUtils is a gem that the app may pin, so it is not loaded.
    def self.create(path)
      return if File.directory?(path)

      create(File.dirname(path))
      Dir.mkdir(path)
    rescue Errno::EEXIST
      raise Errno::ENOTDIR, path unless File.directory?(path)
    end

    attr_reader :path

    # A limit of nil is no limit. `max_age` is in seconds. The newest file is always kept.
    def initialize(path, pattern:, order: :itself.to_proc, max_files: nil, max_bytes: nil, max_age: nil)
      @path = File.expand_path(path)
      @pattern = pattern
      @order = order
      @max_files = max_files
      @max_bytes = max_bytes
      @max_age = max_age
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

    private

    def stale? = Clock.now - @listed_at > LISTING_LIFE || @added.size * 10 >= (@max_files || 0)

    def adding(names)
      BoundedDirectory.create(path)
      begin
        yield
        entries = names.filter_map { |name| read_entry(name) }
        @lock.synchronize { entries.each { |entry| insert(entry) } }
      ensure
        prune(relist: entries.nil?) # After a failure, only a listing tells which files were written.
      end
    end

    def prune(relist:)
      list if relist || stale?
      delete(@lock.synchronize { excess }.map(&:name))
    end

    # One call releases the GVL once, but stops at the first file that fails, as when another process deleted it.
    def delete(names)
      files = names.map { |name| File.join(path, name) }
      File.delete(*files) unless files.empty?
    rescue SystemCallError
      failures = (names & Disk.list(path)).filter_map { |name| failure_to_delete(name) }
      raise failures.fetch(0) unless failures.empty?
    end

    def failure_to_delete(name)
      File.delete(File.join(path, name))
      nil
    rescue SystemCallError => e
      e unless e.is_a?(Errno::ENOENT)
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
        found = names.grep(@pattern).filter_map { |name| known[name] || read_entry(name) }
        @lock.synchronize { @entries = (found + @added).uniq(&:name).sort_by(&:key) }
        @listed_at = Clock.now
        delete(names.grep(PARTIAL).select { |name| abandoned?(name) })
      ensure
        @listing.unlock
      end
    end

    def abandoned?(partial)
      name = partial[PARTIAL, "name"]
      return false if name && !@pattern.match?(name)

      Time.now - File.mtime(File.join(path, partial)) > ABANDONED_AFTER
    rescue Errno::ENOENT
      false
    end

    def read_entry(name)
      return Entry.new(name, @order.call(name), 0, 0.0) unless @max_bytes || @max_age

      stat = File.lstat(File.join(path, name))
      Entry.new(name, @order.call(name), stat.size, stat.mtime.to_f)
    rescue Errno::ENOENT
      nil
    end

    def excess
      bytes = @max_bytes ? @entries.sum(&:bytes) : 0
      count = @entries.size
      over = @entries.take_while do |entry|
        next false unless count > 1 && over?(entry, count, bytes)

        count -= 1
        bytes -= entry.bytes
      end
      @entries.shift(over.size)
    end

    def over?(oldest, count, bytes)
      count > (@max_files || count) || bytes > (@max_bytes || bytes) ||
        Time.now.to_f - oldest.time > (@max_age || Float::INFINITY)
    end
  end
  private_constant :BoundedDirectory
end
