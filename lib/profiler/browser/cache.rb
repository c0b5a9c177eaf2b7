# frozen_string_literal: true

module Profiler
  class Browser
    # What was learnt by reading each file. A file never changes, so it is read once.
    class Cache
      # The block gets a file's name.
      def initialize(most, &read)
        @most = most
        @read = read
        @known = {}
        @lock = Mutex.new
      end

      # Nil for a file that cannot be read.
      def [](name)
        @lock.synchronize do
          @known.shift if @known.size > @most
          @known.fetch(name.to_s) { |key| @known[key] = read(name) }
        end
      end

      def key?(name) = @lock.synchronize { @known.key?(name.to_s) }

      private

      def read(name)
        @read.call(name)
      rescue FormatError, SystemCallError
        nil # Opening its page says why.
      end
    end
    private_constant :Cache
  end
end
