# frozen_string_literal: true

# Small files in other tools' formats, with known numbers, as data for JSON.generate.
module OtherTools
  module_function

  # Ticks are 2 ms apart. The main thread runs `work` for 10 ms, of which 3 are GC, then sleeps for 6 ms. The other
  # waits for the GVL in `work` for those 10 ms.
  def vernier
    { meta: { product: "Ruby/Vernier", interval: 1, startTime: 1_700_000_000_000.0,
              categories: [{ name: "Ruby" }, { name: "Idle" }, { name: "Stalled" }] },
      threads: [
        vernier_thread(name: "app.rb", isMainThread: true, tid: 7,
                       samples: { stack: [1, 1, 2], time: [500.0, 502.0, 510.0], weight: [1, 2, 3] },
                       jsAllocations: { stack: [1, 1], weight: [1, 1] }),
        vernier_thread(name: "app.rb:9 (24)", isMainThread: false, tid: 0,
                       samples: { stack: [3, 3], time: [500.0, 508.0], weight: [4, 1] })
      ] }
  end

  def vernier_thread(**own)
    { stringArray: ["<main>", "app.rb", "work", "gem:rack-3.1.8:lib/rack.rb", "Kernel#sleep", "<cfunc>"],
      funcTable: { name: [0, 2, 4], fileName: [1, 3, 5], lineNumber: [0, 4, nil] },
      frameTable: { func: [0, 1, 2], line: [12, 5, 0] },
      stackTable: { frame: [0, 1, 2, 1], prefix: [nil, 0, 0, 0], category: [0, 0, 1, 2] },
      markers: { data: [nil, { type: "GC_PAUSE" }], startTime: [500.0, 504.0], endTime: [nil, 507.0] }, **own }
  end

  # In all, `a` has 6.5 ms of its own and `b` 3 ms.
  def speedscope
    events = [["O", 0, 10], ["O", 1, 11], ["C", 1, 13], ["C", 0, 14], ["O", 0, 20], ["C", 0, 22.5]]
    { shared: { frames: [{ name: "a", file: "a.rb", line: 3 }, { name: "b" }] },
      profiles: [
        { type: "evented", name: "one", unit: "milliseconds", startValue: 10, endValue: 30,
          events: events.map { |type, frame, at| { type:, frame:, at: } } },
        { type: "sampled", name: "two", unit: "seconds", samples: [[0, 1], [], [0]], weights: [0.001, 5, 0.002] }
      ] }
  end
end
