# frozen_string_literal: true

require "tmpdir"

module Bench
  # Stands in for a large app, whose stacks keep coming new: under 80 frames of middleware, each request takes a
  # random way through 12 layers of 400 methods. A method has three callees, which it calls 70, 20 and 10 times in 100.
  module Sprawl
    LAYERS = 12
    WIDTH = 400

    class << self
      def boot
        random = Random.new(1)
        source = (0...LAYERS).to_a.product((0...WIDTH).to_a).map { |layer, index| definition(layer, index, random) }
        Dir.mktmpdir do |folder|
          File.write(path = "#{folder}/sprawl.rb", "module Bench::Sprawl\n#{source.join}end\n")
          load path
        end
      end

      def browse(requests) = requests.times { Workloads.descend(80) { call_0_0(0) } }

      private

      def spin = Workloads.while_loop(20_000)

      def definition(layer, index, random)
        callee = -> { layer + 1 < LAYERS ? "call_#{layer + 1}_#{random.rand(WIDTH)}(rand(10))" : "spin" }
        <<~RUBY
          def self.call_#{layer}_#{index}(choice)
            return [1].each { #{callee.call} } if choice < 7
            return #{callee.call} if choice < 9
            #{callee.call}
          end
        RUBY
      end
    end
  end
end
