# frozen_string_literal: true

require_relative "../files/bounded_directory"
require_relative "../files/profile_id"
require_relative "../files/profile_name"
require_relative "../recording"
require_relative "../runtime/clock"

module Profiler
  # Writes the profile so far of a request or job that is stuck, and deletes it once there is a later one.
  class StuckFiles
    NOTE = "it had not ended when this was written"
    NATIVE_NOTE = "#{NOTE}, without the GVL, so there are no events, and methods have no classes".freeze

    # `seconds` is how long work runs before it is stuck.
    def initialize(directory, seconds, log)
      @directory = directory
      @seconds = seconds
      @log = log
      @lock = Mutex.new
      @comments = Stats.comments({ requests: 1, note: NATIVE_NOTE })
    end

    # Yields the folder, the name and the comments of the file that the native thread writes if Ruby cannot run.
    def plan(timed, endpoint)
      @log.guard("write a profile") do
        create_folder unless @created
        name = ProfileName.new(time: timed.time, endpoint:, duration: @seconds, id: ProfileId.generate(kept: true))
        timed.stuck_names << name.to_s
        yield [@directory.path, timed.stuck_names[-1], *@comments]
      end
    end

    # Returns its path, or nil if the recording has ended.
    def write(timed, endpoint)
      @log.guard("write a profile") do
        @lock.synchronize do
          timed.stuck = true
          duration = Clock.now - timed.started
          profile = timed.recording.snapshot or next
          id = timed.id ||= ProfileId.generate(kept: true)
          add(ProfileName.new(time: timed.time, endpoint:, duration:, id:).to_s, profile, timed.stuck_names)
        end
      end
    end

    # `final` is the name of the file that takes their place, if there is one.
    def delete(timed, final = nil) = @lock.synchronize { @directory.remove(timed.stuck_names - [final]) }

    private

    def create_folder
      BoundedDirectory.create(@directory.path)
      @created = true
    end

    def add(name, profile, names)
      stats = Stats.merge([profile.stats, { requests: 1, note: NOTE }])
      @directory.add_all([[name, Tables.of(profile), Stats.comments(stats)]])
      @directory.remove(names - [name])
      names.replace([name])
      File.join(@directory.path, name)
    end
  end
  private_constant :StuckFiles
end
