# frozen_string_literal: true

require "test_helper"

class PlainMarshalTest < ProfilerTest
  READERS = Profiler.const_get(:Loader) && Profiler.const_get(:Formats)::Readers

  # Each fails the test if an object of it is built from a file.
  class Custom
    def marshal_dump = ["inside"]
    def marshal_load(_data) = raise("marshal_load ran")
  end

  class Dumped
    def _dump(_depth) = "bytes"
    def self._load(_bytes) = raise("_load ran")
  end

  class Table < Hash; end
  Pair = Struct.new(:left, :right)

  def read(bytes) = READERS::PlainMarshal.new(bytes.b, READERS::Budget.new(0)).value
  def refusal(bytes) = assert_raises(Profiler::FormatError) { read(bytes) }.message

  def test_plain_values
    integers = (0..70).flat_map { |bits| [(1 << bits) - 1, 1 << bits, -(1 << bits), -(1 << bits) - 1] } + [*-130..130]
    data = { "integers" => integers, "rest" => [nil, true, false, 1.5, 1.5, "é", "", [], {}], 1 << 46 => { 1 => 2 } }

    assert_equal data, read(Marshal.dump(data))
    assert_equal %w[a é a é], read(Marshal.dump(%i[a é a é]))
  end

  def test_an_object_reads_as_nil_and_later_links_stay_right
    [Custom.new, Dumped.new, Time.now, Object.new, Pair.new("x", 2), 1..2, /a/, String, Kernel, 1r / 3,
     Object.new.extend(Comparable)].each do |object|
      before = +"before"
      after = +"after"

      assert_equal ["before", nil, "after", "before", nil, "after"], read(Marshal.dump([before, object, after] * 2))
    end
  end

  def test_a_table_with_a_class_or_a_default_is_a_plain_one
    tables = read(Marshal.dump([Table[1, 2], Hash.new(0).update(1 => 2)]))

    assert_equal([[{ 1 => 2 }, Hash]] * 2, tables.map { [_1, _1.class] })
  end

  def test_a_class_that_the_file_names_is_never_looked_up
    Object.autoload(:NamedByAFile, File.join(dir, "missing.rb"))

    assert_nil read("\x04\x08o:\x11NamedByAFile\0")
  ensure
    Object.send(:remove_const, :NamedByAFile)
  end

  def test_lists_that_hold_each_other_do_not_multiply
    doubling = 60.times.reduce([1]) { |inner, _| [inner, inner] }

    assert_equal [1], read(Marshal.dump(doubling)).flatten.compact
    assert_equal [nil], read(Marshal.dump([].tap { _1 << _1 }))
  end

  def test_damage_is_named
    whole = Marshal.dump({ frames: { 1 << 46 => { name: "a", line: 70_000 } }, version: 1.2 })

    (2...whole.size).each { |size| assert_includes refusal(whole[0, size]), "truncated" }
    assert_includes refusal(whole * 2), "joined end to end"
    assert_includes refusal("\x04\x08[\x04\xff\xff\xff\x3f"), "truncated"
    assert_includes refusal("\x04\x08[\x06@\x0a"), "damaged"
    assert_includes refusal("\x04\x08#{"[\x06" * 200}0"), "nest deeper"
  end
end
