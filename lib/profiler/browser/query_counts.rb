# frozen_string_literal: true

module Profiler
  class Browser
    # How many queries each file's request made. That takes reading the file, which never changes, so it is remembered.
    class QueryCounts
      MOST_KEPT = 5000

      def initialize(folder)
        @folder = folder
        @known = {}
        @lock = Mutex.new
      end

      # Nil for a file that does not say, or cannot be read.
      def [](name)
        @lock.synchronize do
          @known.shift if @known.size > MOST_KEPT
          @known.fetch(name.to_s) { |key| @known[key] = read(name) }
        end
      end

      private

      def read(name)
        count = @folder.load(name)&.stats&.[](:queries)
        count if count.is_a?(Integer)
      rescue FormatError, SystemCallError
        nil # Opening its page says why.
      end
    end
    private_constant :QueryCounts
  end
end
