# frozen_string_literal: true

require "json"
require "zlib"
require_relative "../../runtime/utf8"
require_relative "excerpts"
require_relative "side"

module Profiler
  module Formats
    module HTML
      # The data in a page, as page/payload.js reads it. Both parts are deflated and in Base64, so no text of the
      # profile's is ever in the markup.
      class Payload
        # A diff has two profiles, the newer first.
        def initialize(profiles, title:, source:)
          @sides = profiles.map { |profile| Side.new(profile) }
          @title = UTF8.scrub(title)
          @source = source
          @types = common_types
          @sites = {}
          @sides.each { |side| side.sites.each { |site| @sites[identity(site)] ||= site } }
          @label_sets = @sides.flat_map(&:label_sets).uniq
        end

        def names
          files = @sites.values.map(&:file).uniq
          json = JSON.generate(
            title: @title, types: @types.map { |name, unit| { name: name, unit: unit } }, defaultType: default_type,
            methods: method_table(numbered(files, 0)), files: files, sources: sources(files),
            labelSets: @label_sets, notices: notices, sides: @sides.map(&:summary)
          )
          [Zlib::Deflate.deflate(json)].pack("m0")
        end

        def columns
          methods = numbered(@sites.keys, 1)
          sets = numbered(@label_sets, 0)
          deflate do |write|
            @sides.each do |side|
              write.call(side.sites.map { |site| methods.fetch(identity(site)) }.pack(Side::IDS))
              side.each_column(@types, sets, &write)
            end
            newest.each_event_column(&write) unless diff?
          end
        end

        private

        def newest = @sides.fetch(0)
        def diff? = @sides.size > 1
        def numbered(items, first) = items.each.with_index(first).to_h

        # A method's path changes with each release of its app or gem.
        def identity(site) = diff? ? site.name : [site.name, site.file, site.library]

        def common_types
          lists = @sides.map(&:types).reject(&:empty?)
          common = lists.reduce(:&) || [Side::COUNTS]
          return common if common.any?

          described = lists.reverse.map { |types| types.map(&:first).join(", ") }
          raise Error, "cannot compare profiles that measure different things: #{described.join(" and ")}"
        end

        def default_type
          names = @types.map(&:first)
          (@sides.map(&:default_type) & names).first || names.last
        end

        def method_table(files)
          @sites.values.map do |site|
            [site.name, files.fetch(site.file), site.start_line, site.kind, site.origin.name.to_s]
          end
        end

        def sources(files)
          return files.map { [] } unless @source

          excerpts = Excerpts.of(newest.sites)
          files.map { |file| excerpts[file].to_a }
        end

        def notices
          return newest.notices unless diff?

          @sides.zip(%w[After Before]).flat_map { |side, word| side.notices.map { |notice| "#{word}: #{notice}" } }
        end

        def deflate
          stream = Zlib::Deflate.new(Zlib::BEST_SPEED)
          yield ->(column) { stream << column }
          [stream.finish].pack("m0")
        ensure
          stream&.close
        end
      end
    end
  end
end
