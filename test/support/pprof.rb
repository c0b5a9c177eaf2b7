# frozen_string_literal: true

require "zlib"

# A pprof reader that shares nothing with the gem's own. It refuses whatever Go's parser refuses, and also
# invalid UTF-8, duplicate strings and negative values, so every profile that a test reads is validated.
class Pprof
  class Invalid < StandardError; end

  Frame = Struct.new(:name, :file, :line, :start_line, :inlined, :address, :mapping)
  Mapping = Struct.new(:start, :limit, :offset, :file, :build_id)

  # Frames run from the root to the leaf. `amounts` is keyed by sample type, `labels` by String.
  Sample = Struct.new(:frames, :amounts, :labels, :fields) do
    def names = @names ||= frames.map(&:name)
    def leaf = names.last
    def state = labels["state"]
    def under?(pattern) = names.any?(pattern)
  end

  # Protobuf's wire format.
  module Wire
    module_function

    # Field number => the values that it has, each an Integer or a String.
    def fields(bytes)
      found = Hash.new { |hash, number| hash[number] = [] }
      at = 0
      while at < bytes.bytesize
        tag, at = varint(bytes, at)
        value, at = varint(bytes, at)
        raise Invalid, "wire type #{tag & 7}" unless [0, 2].include?(tag & 7)
        raise Invalid, "truncated" if tag & 7 == 2 && at + value > bytes.bytesize

        found[tag >> 3] << (tag & 7 == 2 ? bytes.byteslice(at, value) : value)
        at += value if tag & 7 == 2
      end
      found
    end

    def varint(bytes, at)
      value = shift = 0
      while (byte = bytes.getbyte(at))
        value |= (byte & 127) << shift
        at += 1
        return [value, at] if byte < 128

        shift += 7
      end
      raise Invalid, "truncated"
    end

    # The numbers of a repeated field, packed or not.
    def numbers(values)
      values.each_with_object([]) do |value, all|
        next all << value if value.is_a?(Integer)

        at = 0
        all[all.size], at = varint(value, at) while at < value.bytesize
      end
    end
  end

  def self.read(path) = new(File.binread(path))

  attr_reader :fields, :strings, :types, :samples

  def initialize(bytes)
    @fields = Wire.fields(bytes.b.start_with?("\x1f\x8b".b) ? Zlib.gunzip(bytes).b : bytes.b)
    raise Invalid, "concatenated profiles" if fields[9].size > 1

    @strings = read_strings
    @types = messages(1).to_h { |type| value_type(type) }
    @mappings = by_id(3) do |item|
      Mapping.new(number(item, 2), number(item, 3), number(item, 4), text(item, 5), text(item, 6))
    end
    @functions = by_id(5) { |item| [text(item, 2), text(item, 4), number(item, 5)] }
    @locations = by_id(4) { |item| read_location(item) }
    @samples = messages(2).map { |item| read_sample(item) }
  end

  def time_nanos = number(fields, 9)
  def duration_nanos = number(fields, 10)
  def period_type = messages(11).map { |type| value_type(type) }.last
  def period = number(fields, 12)
  def comments = Wire.numbers(fields[13]).map { |index| string(index) }
  def default_type = text(fields, 14)
  def mappings = @mappings.values
  def names = samples.flat_map(&:names).uniq

  # The sum of one sample type over the samples that are under a method, have these labels and pass the block.
  def total(type, under: nil, **labels)
    samples.sum do |sample|
      chosen = (under.nil? || sample.under?(under)) && labels.all? { |key, value| sample.labels[key.to_s] == value }
      chosen && (!block_given? || yield(sample)) ? sample.amounts.fetch(type.to_s) : 0
    end
  end

  def event_rows(kind) = samples.select { |sample| sample.labels["event"] == kind }

  # How many events of this kind have each name.
  def event_counts(kind)
    event_rows(kind).group_by { _1.labels[kind] }.transform_values { |rows| rows.sum { _1.amounts["event_count"] } }
  end

  private

  def messages(field, from = fields) = from[field].map { |bytes| Wire.fields(bytes) }
  def number(message, field) = message[field].last || 0
  def text(message, field) = string(number(message, field))
  def string(index) = strings.fetch(index) { raise Invalid, "no string #{index}" }
  def value_type(message) = [text(message, 1), text(message, 2)]
  def find(table, id, what) = table.fetch(id) { raise Invalid, "no #{what} #{id}" }

  def read_strings
    all = fields[6].map { |bytes| bytes.dup.force_encoding(Encoding::UTF_8) }
    raise Invalid, "the first string is not empty" unless all.first == ""
    raise Invalid, "invalid UTF-8" unless all.all?(&:valid_encoding?)
    raise Invalid, "duplicate strings" unless all.uniq.size == all.size

    all
  end

  def by_id(field)
    messages(field).each_with_object({}) do |message, table|
      id = number(message, 1)
      raise Invalid, "id #{id} in field #{field} is zero or repeated" if id.zero? || table.key?(id)

      table[id] = yield(message)
    end
  end

  def read_location(location)
    mapping = number(location, 2).zero? ? nil : find(@mappings, number(location, 2), "mapping")
    messages(4, location).reverse.each_with_index.map do |line, index|
      name, file, start_line = find(@functions, number(line, 1), "function")
      Frame.new(name, file, number(line, 2), start_line, index.positive?, number(location, 3), mapping)
    end
  end

  def read_sample(sample)
    values = Wire.numbers(sample[2])
    raise Invalid, "#{values.size} values for #{types.size} types" unless values.size == types.size
    raise Invalid, "a negative value" if values.any? { |value| value >= 1 << 63 }

    frames = Wire.numbers(sample[1]).reverse.flat_map { |id| find(@locations, id, "location") }
    Sample.new(frames, types.keys.zip(values).to_h, read_labels(sample), sample)
  end

  def read_labels(sample)
    labels = messages(3, sample).to_h do |item|
      [text(item, 1), number(item, 2).zero? ? number(item, 3) : text(item, 2)]
    end
    raise Invalid, "a label key is repeated" unless labels.size == sample[3].size

    labels
  end
end
