# frozen_string_literal: true

module Profiler
  module Reporter
    # Gives a file one key in two profiles, though its gem has another version or the app is in another folder.
    class FilePairs
      # A folder that is named after a time or a commit, or the line of an eval.
      RELEASE = %r{(?<=/releases/)[^/]+(?=/)|(?<=[/_-])(?=[a-f]*\d)\h{7,}(?=/)|:\d+(?=\)\z)}
      # More files of one name than this say nothing of where the app went.
      MOST_NAMESAKES = 16

      def initialize(before, after)
        @plain = Hash.new { |known, file| known[file] = file.gsub(RELEASE, "*") }
        was = app_files(before)
        now = app_files(after)
        @moves = moved(was, now)
        @moves.update(renamed(homes(before, was - now - @moves.keys), homes(after, now - was - @moves.values)))
      end

      def key(code) = plain(code).then { |file| @moves.fetch(file, file) }

      private

      def plain(code) = code.kind == :app ? @plain[code.file] : code.short_file
      def app_files(codes) = codes.filter_map { |code| plain(code) if code.kind == :app }.uniq

      # The app moved between the two folders that pair most of its files, unless more of them stayed.
      def moved(was, now)
        moves = namesakes(was - now, now - was).group_by { |from, to| roots(from, to) }
        best = moves.max_by { |folders, pairs| [pairs.size, -folders.flatten.size] }&.last.to_a
        stayed = (was & now).count { |file| file.start_with?("/") && !file.include?("/bin/") }
        best.size >= stayed ? best.to_h : {}
      end

      def namesakes(gone, fresh)
        by_name = fresh.group_by { |file| file.rpartition("/").last }.select { |_name, all| all.size <= MOST_NAMESAKES }
        gone.flat_map { |file| [file].product(by_name.fetch(file.rpartition("/").last, [])) }
      end

      # What is left of two paths without the end that they share.
      def roots(from, to)
        first = from.split("/")
        second = to.split("/")
        [first, second].each(&:pop) while first.any? && first.last == second.last
        [first, second]
      end

      # A file has a new name if a method that it alone had is now in one new file. `<main>` pairs two scripts.
      def renamed(was, now) = (was.keys & now.keys).to_h { |name| [was.fetch(name), now.fetch(name)] }.invert.invert

      # The methods that are in one of these files and in no other.
      def homes(codes, files)
        wanted = files.tally
        named = codes.select { |code| code.kind == :app && (!code.anonymous? || code.name == "<main>") }
        named.group_by(&:name).filter_map do |name, (first, other)|
          [name, plain(first)] if first && !other && wanted[plain(first)] # : [String, String]?
        end.to_h
      end
    end
  end
end
