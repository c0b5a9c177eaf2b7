# frozen_string_literal: true

require_relative "origin"

module Profiler
  # One piece of code: a method, a block outside any method, a template, or the body of a file or a class.
  class Code
    NESTING = /\A(?:(?:block|rescue|ensure) (?:\((\d{1,4}) levels\) )?in )*/
    # Ruby gives these names to any number of pieces of code.
    ANONYMOUS = /\A(?:<|#<[A-Z#]|singleton class\z)|__tilt\z/
    TEMPLATE_METHOD = /(?:\A|#)_\w+\z/
    GEM_FOLDER = %r{\A(?:gem:[^:]*:|(?:.*/)?gems/[^/]+-\h[^/]*/)}m
    FILE_BODY = "<top (required)>"

    # `identity` is equal for all frames of one piece of code in a profile.
    attr_reader :name, :file, :start_line, :origin, :kind, :identity

    # `library` is the file of its mapping.
    def initialize(name, file, start_line, library = nil)
      @name = name
      @file = file
      @start_line = start_line
      @origin = Origin.of(name, file, library)
      @kind = origin.kind
      @nesting = name[NESTING].to_s
      @anonymous = !@nesting.empty? || ANONYMOUS.match?(name)
      @identity = "#{name}\0#{file}\0#{variant}".freeze
    end

    def anonymous? = @anonymous

    # What tells it from other code of its name and file.
    def variant = origin.native? ? origin.name : (start_line if anonymous?)

    # The name of what a block is written in, and how many blocks deep it is there.
    def base_name = name.delete_prefix(@nesting)
    def depth = @nesting.empty? ? 0 : (@nesting[NESTING, 1] || 1).to_i

    # The method that a JIT mark stands for.
    def unmarked = kind == :jit ? Code.new(name.sub(Origin::JIT_MARK, ""), file, start_line) : self

    # What to call it. A template's method has a generated name, and all required files have the same one.
    def title
      return "#{unmarked.title}#{name[Origin::JIT_MARK]}" if kind == :jit && unmarked.kind != :jit

      template? || (base_name == FILE_BODY && !file.empty?) ? "#{@nesting}#{file_title}" : name
    end

    # Its name, less the path that Action View spells into a template's.
    def portable_name = template? ? "#{@nesting}(template)" : name

    # Its file, without where the gem or Ruby was installed, or which version it was.
    def short_file = @short_file ||= shorten_file

    private

    def shorten_file
      case kind
      when :gem then "#{origin.name}: #{file.sub(GEM_FOLDER, "/").sub(%r{\A(?:.*?/lib)?/}, "")}"
      when :stdlib then file[%r{\A.*/ruby/(?:\d[^/]*|vendor_ruby)/(.*?)>?\z}m, 1] || file.delete_prefix("rubylib:")
      when :c then ""
      else file
      end
    end

    def file_title
      _before, views, inside = file.rpartition("/views/")
      template? && !views.empty? ? inside : short_file.delete_prefix("#{origin.name}: ").split("/").last(2).join("/")
    end

    def template?
      engine = file[/\.(\w+)\z/, 1] unless file.end_with?(".rb")
      engine && TEMPLATE_METHOD.match?(base_name) && name.end_with?("_#{engine}", "__tilt")
    end
  end
  private_constant :Code
end
