# frozen_string_literal: true

require "open3"
require "set"

# Who calls whom in a shared library, from its disassembly. Taking a function's address counts as calling it.
class CallGraph
  Function = Struct.new(:name, :address, :references)

  def initialize(path)
    text, status = Open3.capture2("objdump", "--disassemble", "--section=.text", "--no-show-raw-insn", path)
    raise "objdump failed on #{path}" unless status.success?

    @functions = text.split(/^(?=\h+ <.+>:$)/).drop(1).map do |body|
      (address, name), *references = body.scan(/\b(\h+) <([^>]+)>/)
      Function.new(name, address.hex, references.uniq)
    end
    @end = text.scan(/^ *(\h+):/).last.first.hex
  end

  # Each imported function that the roots can reach, with one way there. A function that matches `closed`
  # counts as imported.
  def imports_from(roots, closed:)
    queue = starts(roots)
    seen = Set.new
    queue.each_with_object({}) do |(function, path), imports|
      function.references.each do |address, name|
        callee = at(address.hex)
        if name.match?(closed) || (!callee && name.match?(/\A[^+]+@[^+]+\z/))
          imports[name[/\A[^@+]+/]] ||= path
        elsif callee && seen.add?(callee.address)
          queue << [callee, [*path, callee.name]]
        end
      end
    end
  end

  private

  def starts(roots) = roots.flat_map { |root| named(root) }.map { |function| [function, [function.name]] }

  def named(name)
    @functions.select { |function| function.name[/\A[^.]+/] == name }.tap { raise "no function #{name}" if _1.empty? }
  end

  def at(address)
    return unless address.between?(@functions.first.address, @end)

    @functions[(@functions.bsearch_index { |function| function.address > address } || 0) - 1]
  end
end
