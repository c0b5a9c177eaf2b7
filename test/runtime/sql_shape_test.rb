# frozen_string_literal: true

require "test_helper"

class SQLShapeTest < ProfilerTest
  SHAPES = {
    [:postgresql, %(SELECT "a".* FROM "a" WHERE "a"."id" IN ($1, $2,3) AND b = -1.5e-3 /* x /* y */ z */ LIMIT $4)] =>
      %(SELECT "a".* FROM "a" WHERE "a"."id" IN (?) AND b = ? LIMIT ?),
    [:postgresql, %(SELECT $a$ it's $$ $a$, E'\\'', t1.c2 -- it's\n FROM t1 WHERE x LIKE '\\')] =>
      "SELECT ?, t1.c2 FROM t1 WHERE x LIKE ?",
    [:mysql, %(INSERT INTO `a` (`b`, `c`) VALUES ("x", 'it\\'s'), (0xFF, NULL),(x'00', 2) # note)] =>
      "INSERT INTO `a` (`b`, `c`) VALUES (?)",
    [:sqlite, %(UPDATE "a" SET "b" = "text", "c" = ?1 WHERE "a"."d" = "more")] =>
      %(UPDATE "a" SET "b" = ?, "c" = ? WHERE "a"."d" = ?),
    [:sqlite, %(INSERT INTO "a" ("b", "c") VALUES ("x", 1))] => %(INSERT INTO "a" ("b", "c") VALUES (?)),
    [nil, %(SELECT "a".* FROM "a" WHERE b = 'x' AND c = "y")] => %(SELECT "a".* FROM "a" WHERE b = ? AND c = ?),
    [:postgresql, "select 'open"] => "select",
    [:mysql, "SELECT 'a\\', b -- '"] => "SELECT",
    [nil, "secret 'open"] => "(unknown)",
    [:mysql, "SELECT '表', 'x' FROM a".encode("Shift_JIS")] => "SELECT ? FROM a"
  }.freeze

  NOISE = ["'", '"', "`", "\\", "--", "/*", "*/", "#", "$$", "$1", "\n", "\r", " ", ",", "(", ")", "[", "]", "é",
           "\xFF", "?"].freeze

  def test_shapes
    SHAPES.each { |(dialect, sql), expected| assert_equal expected, shape(sql, dialect), sql }
  end

  def test_no_planted_secret_survives
    random = Random.new(1)
    %i[postgresql mysql sqlite].each do |dialect|
      whole = Array.new(3000) do
        tests = Array.new(random.rand(1..4)) { "b = #{literal(dialect, random)}" }
        sql = "SELECT a FROM t WHERE #{tests.join(" AND ")}"

        [dialect, nil].each { |told| refute_match(/secret|4242/, shape(sql, told).b, sql.inspect) }
        shape(sql, dialect)
      end

      assert_operator whole.count { |found| found.include?("WHERE") }, :>, 2700
    end
  end

  # The child's deadline would end anything quadratic.
  def test_ten_megabytes_of_anything_give_a_short_shape
    assert_operator Integer(assert_ruby(<<~'RUBY').out), :<=, 1000
      parts = ["(1, 'a'), ", "(", "(a), ", "/*", "$a", "$a$ $b", "'", "a ", "[a", "\\"]
      p parts.map { |part| Profiler.const_get(:Event).sql_shape("SELECT #{part * (10_000_000 / part.size)}", nil).bytesize }.max
    RUBY
  end

  private

  def shape(sql, dialect) = Profiler.const_get(:Event).sql_shape(sql, dialect)

  def literal(dialect, random)
    text = Array.new(random.rand(1..6)) { random.rand < 0.4 ? "secret" : NOISE.sample(random:) }.join.b
    doubled = ->(quote) { "#{quote}#{text.gsub(quote, quote * 2)}#{quote}" }
    escaped = ->(quote) { "#{quote}#{text.gsub(/['"\\]/n) { "\\#{_1}" }}#{quote}" }
    own = { postgresql: ["E#{escaped["'"]}", "$q$#{text}$q$"], mysql: [escaped["'"], escaped['"']],
            sqlite: [doubled['"']] }
    common = ["4242", "-0.4242e4", "0x4242", "x'4242'", "1 /* #{text.delete("*/")} */", "1 -- #{text.delete("\r\n")}\n"]
    [*own.fetch(dialect), *common, *(doubled["'"] unless dialect == :mysql)].sample(random:)
  end
end
