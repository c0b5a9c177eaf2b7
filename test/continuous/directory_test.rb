# frozen_string_literal: true

require "test_helper"
require "profiler/files/window_directory"

class WindowDirectoryTest < ProfilerTest
  def test_keeps_its_size_but_always_the_newest_file
    assert_equal names(3, 4), fill(1..4, max_bytes: 25)
    assert_equal names(5), fill(5..5, max_bytes: 1)
  end

  def test_keeps_its_age_and_leaves_other_files_alone
    others = ["notes.txt", "continuous-1T2.3Z-4.pb.gz", "#{name_of(0)}.old", ".notes.tmp", ".\xFF.tmp"]
    [*others, name_of(0), ".profiler-0123456789abcdef.tmp"].each { |file| put(file, age: 7200) }
    put(in_use = ".profiler-fedcba9876543210.tmp")

    assert_equal [*others, in_use, *names(1, 2)].map(&:b).sort, fill(1..2, max_age: 3600).map(&:b)
  end

  def test_is_pruned_while_writes_fail
    { { max_bytes: 35 } => names(2, 3, 4), { max_age: 60 } => names(4) }.each do |limit, kept|
      5.times { |number| put(name_of(number), age: 7200) }
      assert_raises(Errno::ENOSPC) { folder(**limit).add(name_of(5)) { raise Errno::ENOSPC } }

      assert_equal kept, Dir.children(dir).sort
    end
  end

  def test_a_file_that_cannot_be_deleted_does_not_save_the_others
    Dir.mkdir(File.join(dir, name_of(1)))
    put(name_of(2))

    assert_raises(Errno::EISDIR, Errno::EPERM) { fill(3..3, max_bytes: 15) }
    assert_equal names(1, 3), Dir.children(dir).sort
  end

  # One write in three measures it, so 60 in a row that do not have a chance of 3e-11.
  def test_a_large_folder_is_measured_less_often_and_stays_near_its_limit
    1500.times { |number| put(name_of(number)) }
    large = folder(max_bytes: 15_000)
    counts = (1500..1559).map do |number|
      large.add(name_of(number)) { |file| File.write(file, "x" * 10) }
      Dir.children(dir).size
    end

    assert_includes counts.drop(1), 1500
    assert_operator counts.max, :>, 1500
  end

  private

  def name_of(number) = Profiler.const_get(:WindowName).of(Time.utc(2026, 3, 1) + number, 7)
  def names(*numbers) = numbers.map { |number| name_of(number) }

  def folder(max_bytes: 1 << 70, max_age: Float::INFINITY)
    Profiler.const_get(:WindowDirectory).new(dir, max_bytes:, max_age:)
  end

  def put(name, age: 0)
    File.write(file = File.join(dir, name), "x" * 10)
    File.utime(Time.now - age, Time.now - age, file)
  end

  def fill(numbers, **limits)
    bounded = folder(**limits)
    numbers.each { |number| bounded.add(name_of(number)) { |file| File.write(file, "x" * 10) } }
    Dir.children(dir).sort
  end
end
