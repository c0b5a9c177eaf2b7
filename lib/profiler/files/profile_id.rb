# frozen_string_literal: true

module Profiler
  # The 16 hex digits that end a file's name, and that a response gives as its x-profile-id. The first half is random,
  # but for its last bit, and the second is the time. So any process can tell from an id why it has no file, and
  # nothing need be written for a profile that is discarded.
  class ProfileId
    # Seconds. An id from further back, or from further ahead than clocks differ, was not made here.
    AGES = (-300..(90 * 86_400))

    # `kept` is whether it is already certain that the profile will be written.
    def self.generate(kept:)
      random = Random.urandom(4).unpack1("N").to_i
      format("%<random>08x%<time>08x", random: (random & ~1) | (kept ? 1 : 0), time: Time.now.to_i & 0xffff_ffff)
    end

    def initialize(text)
      @text = text
    end

    def to_s = @text
    def age = Time.now.to_i - @text[8, 8].to_s.hex
    def genuine? = AGES.cover?(age)
    def kept? = @text[0, 8].to_s.hex.odd?
  end
  private_constant :ProfileId
end
