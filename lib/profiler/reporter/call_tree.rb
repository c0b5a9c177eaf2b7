# frozen_string_literal: true

module Profiler
  module Reporter
    # Callers above callees, heaviest first, as rows that each have a depth.
    class CallTree
      # The text form leaves out what is lighter than this part of the whole.
      LEAST_PERCENT = 1
      # A run of library frames is one row, or one box on the page, if it is this long and hardly branches.
      SHORTEST_CHAIN = 4
      UNBRANCHED = 0.95
      LIBRARY = %i[gem stdlib c native kernel].freeze

      # A method, as reached by one path of callers.
      class Node
        attr_reader :group, :parent, :children
        attr_accessor :own, :total, :variances

        def initialize(group, parent)
          @group = group
          @parent = parent
          @children = {}
          @own = @total = 0
        end

        def ranked = children.values.reject { |node| node.total.zero? }.sort_by { |node| [-node.total, node.group] }
      end

      def initialize(selection)
        @selection = selection
        @breakdown = Breakdown.new(selection, ["method"])
        @root = Node.new(0, nil)
        @nodes = []
        weigh(by_stack)
        @margins = selection.margins
        twins = @margins&.then { |margins| CallTree.new(margins.selection).nodes }
        nodes.zip(twins) { |node, twin| node.variances = twin } if twins
      end

      # Every call path, or the `limit` heaviest unless that is 0.
      def rows(limit)
        kept = @nodes.each_with_index.min_by(limit) { |node, at| [-node.total, at] }.to_h if limit.positive?
        walk { |node| [describe(node), kept ? node.ranked.select { |child| kept[child] } : node.ranked] }
      end

      # What matters, for a person. A chain is one row, and so are light callees that matter together.
      def outline
        walk do |node|
          chain = chain_from(node)
          heavy, light = (chain.flat_map(&:ranked) - chain).partition { |child| heavy?(child.total) }
          [chain.one? ? describe(node) : describe_chain(chain), heavy.sort_by { -_1.total } + lumped(light)]
        end
      end

      protected

      # In an order that does not depend on the weights.
      def nodes = [@root, *@nodes]

      private

      def child(node, group) = node.children[group] ||= Node.new(group, node).tap { |made| @nodes << made }

      def by_stack
        ids = @breakdown.groups.ids
        parents = @selection.tables.stack_parents
        @selection.tables.stack_frames.each_with_index.with_object([]) do |(frame, stack), nodes|
          above = stack.zero? ? @root : nodes[parents[stack]]
          nodes << (ids[frame].zero? ? above : child(above, ids[frame]))
        end
      end

      def weigh(nodes)
        @selection.tables.row_stacks.each_with_index do |stack, row|
          (nodes[stack].equal?(@root) ? child(@root, 0) : nodes[stack]).own += @selection.weights[row]
        end
        @nodes.reverse_each { |node| node.parent.total += (node.total += node.own) }
      end

      # The block gives a node's row and what to show under it. No recursion: a stack may be deeper than Ruby's own.
      def walk
        rows = [] # : Array[row]
        pending = [[@root, -1]] # : Array[[Node | row, Integer]]
        while (entry = pending.pop)
          node, depth = entry
          row, below = node.is_a?(Node) ? yield(node) : [node, []]
          rows << row.update(depth:) unless depth.negative?
          below.reverse_each { |child| pending << [child, depth + 1] }
        end
        rows
      end

      def describe(node) = summed(@breakdown.describe(node.group), [node]) { { self: _1[0].own, total: _1[0].total } }

      # The block sums some nodes, and is asked the same of their variances.
      def summed(row, nodes)
        row.update(yield(nodes))
        @margins&.add(row, yield(nodes.map(&:variances))) || row
      end

      def heavy?(total) = total * 100 >= @root.total * LEAST_PERCENT
      def code(node) = @breakdown.groups.sites[node.group].code

      # In a heap snapshot, a chain would hide the root.
      def chain_from(first)
        return [first] if Holders.in?(@selection)

        chain = [] # : Array[Node]
        node = first
        while LIBRARY.include?(code(node).kind)
          following = node.children.values.find { |child| child.total >= first.total * UNBRANCHED }
          break unless following

          chain << node
          node = following
        end
        chain.size >= SHORTEST_CHAIN ? chain : [first]
      end

      def describe_chain(chain)
        owners = chain.filter_map { |node| code(node).origin.name }.uniq
        name = "... #{chain.size} frames#{" in #{owners.join(", ")}" if owners.any?}"
        summed({ name: }, chain) { |links| { self: links.sum(&:own), total: links.fetch(0).total } }
      end

      def lumped(nodes)
        return [] unless nodes.any? && heavy?(nodes.sum(&:total))

        [summed({ name: "(#{nodes.size} more)" }, nodes) { |all| { total: all.sum(&:total) } }]
      end
    end
  end
end
