# frozen_string_literal: true

require_relative "page_test_case"
require_relative "../support/profiles"

# The page of a heap snapshot.
class HeapPageTest < PageTestCase
  include Profiles

  slow!

  def test_a_root_in_a_library_is_drawn_and_no_source_is_carried
    File.write("#{dir}/keys.rb", %(KEY = "hunter2"\n))
    snapshot = build_profile(types: [%w[retained_objects count], %w[retained_space bytes]]) do |rows|
      rows.add(%w[Bus::ALL A B C D].map { |name| "#{name}@/gems/bus-1.0/lib/bus.rb:1" }, [1, 9000], class: "D")
      rows.add(["KEY@#{dir}/keys.rb:1"], [1, 1000], class: "String")
    end
    open_page(snapshot, source: true)
    names = File.read("#{dir}/page.html").scan(%r{[\w+/=]{200,}}).map { Zlib::Inflate.inflate(_1.unpack1("m")) }.join

    assert_match(/\ABus::ALL /, hover(0.1, 1) && tooltip)
    assert_includes names, "keys.rb"
    refute_includes names, "hunter2"
  end
end
