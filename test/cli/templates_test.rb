# frozen_string_literal: true

require "test_helper"
require "support/command_line"

# Real engines, in two processes and two folders, recorded by this gem and by stackprof.
class TemplatesTest < ProfilerTest
  include CommandLine

  TEMPLATES = { "rails/show.html.erb" => "<%= burn %>", "a.erb" => "<%= burn %>", "b.erb" => "<%= burn %>",
                "c.haml" => "%p= burn", "d.slim" => "p= burn" }.freeze
  RENDER = <<~RUBY.freeze
    %w[action_view erb haml json slim stackprof tilt].each { |name| require name }
    require #{WORK_FILE.dump}
    def burn = Work.spin(0.04)
    def render(root)
      view = ActionView::Base.with_empty_template_cache.with_view_paths(["\#{root}/views"])
      view.render(template: "rails/show")
      Dir["\#{root}/views/*.*"].each { |path| Tilt.new(path).render }
      ERB.new("<%= burn %>").result
    end
    %w[main branch].each do |name|
      Process.wait(fork do
        name.size.times { Object.new.object_id }
        root = File.expand_path(name)
        Thread.new { Profiler.run(mode: :cpu, out: "\#{name}.pb.gz") { render(root) } }.join
        File.write("\#{name}.json", JSON.generate(StackProf.run(mode: :cpu, raw: true) { render(root) }))
      end)
    end
  RUBY

  def test_each_template_is_one_row_and_the_same_row_in_the_next_run
    %w[main branch].product(TEMPLATES.to_a) do |root, (name, text)|
      FileUtils.mkdir_p(File.dirname(path = File.join(dir, root, "views", name)))
      File.write(path, text)
    end
    assert_ruby RENDER

    %w[pb.gz json].each do |format|
      was, now = %w[main branch].map { |name| templates(json_of("report", "#{name}.#{format}")) }
      changes = templates(json_of("diff", "main.#{format}", "branch.#{format}", "--sort", "total"))

      assert_equal TEMPLATES.keys.sort, now.map { _1["title"] }.grep_v(/\Ablock/).sort
      assert_equal(*[was, now].map { |rows| rows.map { _1["name"].sub(/\w+_(main|branch)/, "") }.uniq.sort })
      assert_empty(changes.select { |row| row["before"].zero? || row["after"].zero? })
    end
  end

  private

  def templates(found) = found["methods"].select { |row| row["file"].to_s.start_with?(%r{.*/(main|branch)/views/}) }
end
